#include "lib/export/thread_list.h"

#include <stdlib.h>

static int
compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->pid != b->pid)
		return (uint32_t)a->pid < (uint32_t)b->pid ? -1 : 1;
	if (a->thread->id != b->thread->id)
		return a->thread->id < b->thread->id ? -1 : 1;
	return (a->life > b->life) - (a->life < b->life);
}

static void
list_members(struct thread_list *list, const struct query *query)
{
	const struct sched *sched = query->sched;
	g_autofree uint32_t *earlier_lives = g_new0(uint32_t, sched_thread_count(sched));

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread->next_life)
			earlier_lives[thread->next_life->index] = earlier_lives[i] + 1;
		if (query_lists_thread(query, thread))
			list->members[list->count++] = (struct member){
				.thread = thread,
				.name = query_thread_name(query, thread),
				.pid = thread->pid,
				.life = earlier_lives[i] + 1,
			};
	}
}

/* Names the process that starts at `first`, and returns the end of its members. */
static struct member *
name_process(struct member *first, const struct member *end)
{
	const char *name = first->pid == PID_NONE ? NULL : first->name;
	struct member *member = first;

	for (; member < end && member->pid == first->pid; member++)
		if (name && member->thread->id == (task_id)member->pid)
			name = member->name;
	first->opens_process = true;
	for (; first < member; first++)
		first->process = name;
	return member;
}

struct thread_list *
thread_list_new(const struct query *query)
{
	const size_t threads = sched_thread_count(query->sched);
	struct thread_list *list = g_new0(struct thread_list, 1);

	list->members = g_new(struct member, threads + 1);
	list->of_thread = g_new0(const struct member *, threads + 1);
	list->threads = threads;
	list_members(list, query);
	qsort(list->members, list->count, sizeof(*list->members), compare_members);

	const struct member *const end = list->members + list->count;

	for (struct member *member = list->members; member < end;)
		member = name_process(member, end);
	for (const struct member *member = list->members; member < end; member++)
		list->of_thread[member->thread->index] = member;
	return list;
}

void
thread_list_free(struct thread_list *list)
{
	g_free(list->members);
	g_free((void *)list->of_thread);
	g_free(list);
}
