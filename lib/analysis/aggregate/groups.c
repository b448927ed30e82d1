#include "lib/analysis/aggregate/groups.h"

#include "lib/base/error.h"
#include "lib/base/idmap.h"

static int
compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(const struct thread *const *)left;
	const struct thread *b = *(const struct thread *const *)right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static GPtrArray *
listed_threads(const struct sched *sched, const bool *also)
{
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < sched_thread_count(sched); i++)
		if (thread_is_listed(sched_thread(sched, i)) ||
		    (also && also[i] && !sched_thread(sched, i)->idle))
			g_ptr_array_add(threads, sched_thread(sched, i));
	g_ptr_array_sort(threads, compare_threads);
	return threads;
}

uint64_t
grouping_key(const struct query *query, enum grouping by, const struct thread *thread)
{
	if (by == BY_NAME)
		return thread->last_name ? thread->last_name
					 : (uintptr_t)query_thread_name(query, thread);
	return by == BY_PROCESS ? (uint64_t)thread->pid : thread->index;
}

static uint32_t
find_group(const struct groups *groups, struct idmap *by_key, const struct thread *thread)
{
	const uint64_t key = grouping_key(groups->query, groups->by, thread);
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(by_key, key));

	if (known)
		return known - 1;
	g_array_append_vals(groups->all, &(struct group){ .thread = thread }, 1);
	if (groups->by != BY_THREAD)
		idmap_set(by_key, key, GUINT_TO_POINTER(groups->all->len));
	return groups->all->len - 1;
}

/* Even one that is not listed itself. */
static void
name_after_leaders(const struct groups *groups, const struct idmap *by_pid)
{
	const struct sched *sched = query_sched(groups->query);

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);
		const uint32_t known = GPOINTER_TO_UINT(idmap_get(by_pid, thread->id));

		if (known && thread->last_name && thread->id == (task_id)thread->pid)
			g_array_index(groups->all, struct group, known - 1).thread = thread;
	}
}

static void
add_member(struct groups *groups, uint32_t index, uint32_t subject)
{
	struct group *group = &g_array_index(groups->all, struct group, index);

	groups->next_member[subject] = group->members++ ? group->first_member : NO_SUBJECT;
	group->first_member = subject;
	groups->of_subject[subject] = index;
}

static void
group_threads(struct groups *groups, const bool *also)
{
	g_autoptr(GPtrArray) threads = listed_threads(query_sched(groups->query), also);
	struct idmap by_key = { 0 };

	for (size_t i = 0; i < threads->len; i++) {
		const struct thread *thread = g_ptr_array_index(threads, i);

		add_member(groups, find_group(groups, &by_key, thread), thread->index);
	}
	if (groups->by == BY_PROCESS)
		name_after_leaders(groups, &by_key);
	idmap_clear(&by_key, NULL);
}

static void
add_place(struct groups *groups, uint16_t cpu)
{
	g_array_append_vals(groups->all, &(struct group){ 0 }, 1);
	add_member(groups, groups->all->len - 1, subject_of(groups->by, NULL, cpu));
}

static void
group_places(struct groups *groups)
{
	for (uint16_t cpu = 0; groups->by == BY_CPU && cpu < query_cpu_count(groups->query); cpu++)
		if (query_shows_cpu(groups->query, cpu))
			add_place(groups, cpu);
	add_place(groups, CPU_NONE);
}

struct groups *
groups_new(const struct query *query, enum grouping by, const bool *also, GError **err)
{
	const bool of_threads = GROUPING(by) & GROUPINGS_OF_THREADS;

	if (by == BY_PROCESS && !trace_caps(query_sched(query))->has_pids) {
		error_set(err, ERROR_FAILED,
			  "%s: this trace does not say which process a thread is in; use --by "
			  "name, or record with perf, LTTng or Perfetto, or the event "
			  "task:task_newtask",
			  query_path(query));
		return NULL;
	}

	struct groups *groups = g_new0(struct groups, 1);

	groups->query = query;
	groups->by = by;
	groups->all = g_array_new(FALSE, FALSE, sizeof(struct group));
	groups->subjects =
		of_threads ? sched_thread_count(query_sched(query)) : query_cpu_count(query) + 1;
	groups->of_subject = g_new(uint32_t, groups->subjects);
	groups->next_member = g_new(uint32_t, groups->subjects);
	for (size_t i = 0; i < groups->subjects; i++)
		groups->of_subject[i] = NO_GROUP;
	if (of_threads)
		group_threads(groups, also);
	else
		group_places(groups);
	return groups;
}

void
groups_free(struct groups *groups)
{
	g_array_unref(groups->all);
	g_free(groups->of_subject);
	g_free(groups->next_member);
	g_free(groups);
}

struct table *
groups_table(const struct groups *groups, const struct column *columns, size_t count)
{
	static const struct column id = { "id", NULL, COLUMN_ID, 0 };
	static const struct column name = { "name", NULL, COLUMN_TEXT, COLUMN_JOINS };
	static const struct column pid = { "pid", NULL, COLUMN_NUMBER, 0 };
	static const struct column pid_detail = { "pid", NULL, COLUMN_NUMBER, COLUMN_DETAIL };
	static const struct column threads = { "threads", NULL, COLUMN_AMOUNT, 0 };
	static const struct column cpu = { "cpu", NULL, COLUMN_NUMBER, COLUMN_JOINS };
	static const struct column *const leading[BY_UNSET][4] = {
		[BY_THREAD] = { &id, &name, &pid_detail },
		[BY_PROCESS] = { &pid, &name, &threads },
		[BY_NAME] = { &name, &threads },
		[BY_CPU] = { &cpu },
	};
	struct table *table = table_new(NULL, 0, query_hz(groups->query));

	for (const struct column *const *column = leading[groups->by]; *column; column++)
		table_add_column(table, **column);
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i]);
	return table;
}

void
groups_put(const struct groups *groups, uint32_t index, struct table *table)
{
	const struct group *group = &g_array_index(groups->all, struct group, index);
	const struct thread *thread = group->thread;
	char id[ID_TEXT_SIZE];

	if (groups->by == BY_CPU) /* as subject_of() numbers them */
		table_put_count_if(table, group->first_member, group->first_member - 1);
	if (!thread)
		return;

	const bool has_pid = thread->pid != PID_NONE;
	const char *name = query_thread_name(groups->query, thread);

	if (groups->by == BY_THREAD)
		table_put_text(table, query_id_text(groups->query, thread->id, id));
	else if (groups->by == BY_PROCESS)
		table_put_count_if(table, has_pid, (uint64_t)thread->pid);
	table_put_name(table, groups->by == BY_PROCESS && !has_pid ? "(process unknown)" : name);
	if (groups->by == BY_THREAD)
		table_put_count_if(table, has_pid, (uint64_t)thread->pid);
	else
		table_put_count(table, group->members);
}
