/*
 * A thread is an id and one life (rule 11). Every pass meets the same lives, and finds the same
 * objects.
 */
#include "lib/sched/model.h"

#define FRESH_STATUS                                                                               \
	((struct thread_status){ .cpu = CPU_NONE,                                                  \
				 .runqueue = CPU_NONE,                                             \
				 .prio = PRIORITY_UNKNOWN,                                         \
				 .top_prio = PRIORITY_UNKNOWN,                                     \
				 .own_prio = PRIORITY_UNKNOWN })

#define HOT_BYTES (2 * CACHE_LINE)
#define EVENTS_TO_REPAY_WARMING 16 /* for each thread */
/* Fewer threads than this leave their map in the cache. */
#define UNCACHED_THREADS 8192

static struct thread *
thread_new(struct sched *sched, task_id id)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->id = id;
	thread->index = sched->threads->len;
	thread->pid = PID_NONE;
	thread->status = FRESH_STATUS;
	thread->idle = id == TASK_IDLE || idmap_get(&sched->declared_idle, id);
	sched->idle_count += thread->idle;
	g_ptr_array_add(sched->threads, thread);
	return thread;
}

static name_id
idle_name(uint16_t cpu)
{
	g_autofree char *name =
		cpu == CPU_NONE ? g_strdup("swapper") : g_strdup_printf("swapper/%u", cpu);

	return name_intern(name, strlen(name));
}

G_GNUC_NO_INLINE struct thread *
thread_first_life(struct sched *sched, task_id id, uint16_t cpu)
{
	if (id == TASK_NONE)
		return NULL;

	struct thread *thread = thread_new(sched, id);

	if (id == TASK_IDLE)
		thread->name = idle_name(cpu);
	idmap_set(&sched->by_id, thread_key(id, cpu), thread);
	return thread;
}

G_GNUC_NO_INLINE struct thread *
thread_next_life(struct sched *sched, struct thread *dead)
{
	dead->succeeded = true;
	if (!dead->next_life)
		dead->next_life = thread_new(sched, dead->id);
	idmap_set(&sched->by_id, dead->id, dead->next_life);
	return dead->next_life;
}

void
thread_table_rewind(struct sched *sched)
{
	/* Going backwards leaves each id with its first life. */
	for (size_t i = sched->threads->len; i-- > 0;) {
		struct thread *thread = sched_thread(sched, i);

		if (thread->id != TASK_IDLE) {
			thread->name = 0;
			idmap_set(&sched->by_id, thread->id, thread);
		}
		runqueue_forget(thread);
		interrupts_forget(sched, thread);
		thread->kernel_since = thread->boosted = 0;
		thread->passed_over = (struct range){ 0 };
		thread->status = FRESH_STATUS;
		thread->stack = thread->caller = thread->next_caller = 0;
		thread->syscall = (struct syscall){ 0 };
		thread->died = thread->succeeded = false;
	}
}

void
thread_table_forget(struct sched *sched)
{
	for (size_t i = 0; i < sched->threads->len; i++) {
		runqueue_forget(sched_thread(sched, i));
		g_clear_pointer(&sched_thread(sched, i)->cgroups, g_free);
		interrupts_forget(sched, sched_thread(sched, i));
	}
	cgroups_forget(sched);
	g_ptr_array_set_size(sched->threads, 0);
	idmap_clear(&sched->by_id, NULL);
	idmap_clear(&sched->processes, g_free);
	idmap_clear(&sched->command_lines, NULL);
	g_clear_pointer(&sched->idle_ended_sleeps, g_free);
	sched->idle_count = 0;
}

void
thread_table_finish(struct sched *sched)
{
	idmap_clear(&sched->processes, g_free);
	for (size_t i = 0; i < sched->threads->len; i++) {
		struct thread *thread = sched_thread(sched, i);
		struct process *process = (struct process *)sched_process(sched, thread);

		thread->last_name = thread->name;
		if (!process && thread->pid != PID_NONE) {
			process = idmap_ensure(&sched->processes, (uint64_t)thread->pid,
					       sizeof(*process));
			process->pid = thread->pid;
			process->command_line = GPOINTER_TO_UINT(
				idmap_get(&sched->command_lines, (uint64_t)thread->pid));
		}
		if (process && thread->name && thread->id == (task_id)thread->pid)
			process->leader = thread;
	}
}

const struct process *
sched_process(const struct sched *sched, const struct thread *thread)
{
	return idmap_get(&sched->processes, (uint64_t)thread->pid);
}

void
thread_table_warm(struct sched *sched, size_t events)
{
	sched->threads_are_warm = sched->threads->len <= events / EVENTS_TO_REPAY_WARMING;
	for (size_t i = 0; sched->threads_are_warm && i < sched->threads->len; i++)
		cache_claim(sched_thread(sched, i), HOT_BYTES);
}

/* Each lookup would wait for the cache twice in turn; here they all wait at once. */
G_GNUC_NO_INLINE void
thread_table_look_ahead(struct sched *sched, struct event *const *events, size_t count)
{
	const struct idmap by_id = sched->by_id;
	struct thread **hints = sched->hints;

	if (!by_id.count) {
		memset(hints, 0, sizeof(sched->hints));
		return;
	}
	for (size_t i = 0; by_id.count >= UNCACHED_THREADS && i < count; i++)
		__builtin_prefetch(idmap_home(&by_id, events[i]->other));
	if (sched->threads_are_warm) {
		for (size_t i = 0; i < count; i++)
			hints[i] = idmap_peek(&by_id, thread_key(events[i]->other, events[i]->cpu));
		return;
	}
	/* A larger map is dense, so a key is often not in its first slot. */
	for (size_t i = 0; i < count; i++) {
		hints[i] = idmap_slot(&by_id, thread_key(events[i]->other, events[i]->cpu))->value;
		cache_prefetch(hints[i] ? (const void *)hints[i] : sched, HOT_BYTES + 1);
	}
}

size_t
sched_thread_count(const struct sched *sched)
{
	return sched->threads->len;
}

struct thread *
sched_thread(const struct sched *sched, size_t index)
{
	return index == NO_THREAD ? NULL : g_ptr_array_index(sched->threads, index);
}
