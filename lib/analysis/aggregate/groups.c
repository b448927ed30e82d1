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

/* Replaces the numbers in a name, so that "pool-12-thread-3" becomes "pool-*-thread-*". */
static name_id
stem_of(name_id name)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = name_text(name); *at; at++) {
		if (!g_ascii_isdigit(*at))
			g_string_append_c(text, *at);
		else if (!g_ascii_isdigit(at[1]))
			g_string_append_c(text, '*');
	}
	return name_for(text->str);
}

const char *
grouping_name(const struct query *query, enum grouping by, const struct thread *thread)
{
	const struct process *process =
		by == BY_PROCESS ? sched_process(query->sched, thread) : NULL;

	if (process && process->command_line)
		return name_text(process->command_line);
	return query_thread_name(query, process && process->leader ? process->leader : thread);
}

static name_id
name_of(const struct query *query, enum grouping by, const struct thread *thread)
{
	if (!thread->last_name || by == BY_PROCESS)
		return name_for(grouping_name(query, by, thread));
	return by == BY_STEM ? stem_of(thread->last_name) : thread->last_name;
}

name_id
group_name(const struct groups *groups, uint32_t index)
{
	const name_id name = name_of(groups->query, groups->by,
				     g_array_index(groups->all, struct group, index).thread);
	const char *text = name_text(name);

	if (groups->by != BY_PROCESS || *text != '/')
		return name;

	const char *program = (const char *)memrchr(text, '/', strcspn(text, " ")) + 1;

	return *program ? name_for(program) : name;
}

uint64_t
grouping_key(const struct query *query, enum grouping by, const struct thread *thread)
{
	if (by == BY_NAME || by == BY_STEM)
		return name_of(query, by, thread);
	return by == BY_PROCESS ? (uint64_t)thread->pid : thread->index;
}

static void
add_member(struct groups *groups, uint32_t index, uint32_t subject)
{
	struct group *group = &g_array_index(groups->all, struct group, index);

	groups->next_member[subject] = group->members++ ? group->first_member : NO_SUBJECT;
	group->first_member = subject;
	groups->of_subject[subject] = index;
}

/* A process is named after its leader, even one that is not listed itself. */
static void
add_thread(struct groups *groups, struct idmap *by_key, const struct thread *thread, bool alone)
{
	const uint64_t key = grouping_key(groups->query, groups->by, thread);
	uint32_t known = alone ? 0 : GPOINTER_TO_UINT(idmap_get(by_key, key));

	if (!known) {
		const struct process *process =
			groups->by == BY_PROCESS ? sched_process(groups->query->sched, thread)
						 : NULL;
		const struct group group = { .thread = process && process->leader ? process->leader
										  : thread };

		known = g_array_append_val(groups->all, group)->len;
		if (!alone)
			idmap_set(by_key, key, GUINT_TO_POINTER(known));
	}
	add_member(groups, known - 1, thread->index);
}

static void
group_listed_threads(struct groups *groups, const GArray *also)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();
	struct idmap by_key = { 0 };

	for (size_t i = 0; i < groups->subjects; i++) {
		struct thread *thread = sched_thread(groups->query->sched, i);

		if (query_lists_thread(groups->query, thread) ||
		    (also && i < also->len && g_array_index(also, bool, i) && !thread->idle))
			g_ptr_array_add(threads, thread);
	}
	g_ptr_array_sort(threads, compare_threads);
	for (size_t i = 0; i < threads->len; i++)
		add_thread(groups, &by_key, threads->pdata[i], groups->by == BY_THREAD);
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

static struct groups *
groups_alloc(const struct query *query, enum grouping by, size_t subjects)
{
	struct groups *groups = g_new(struct groups, 1);

	*groups = (struct groups){ query, by, .subjects = subjects };
	groups->all = g_array_new(FALSE, FALSE, sizeof(struct group));
	groups->of_subject = g_new(uint32_t, subjects);
	groups->next_member = g_new(uint32_t, subjects);
	for (size_t i = 0; i < subjects; i++)
		groups->of_subject[i] = NO_GROUP;
	return groups;
}

struct groups *
groups_new(const struct query *query, enum grouping by, const GArray *also, GError **err)
{
	const bool of_threads = GROUPING(by) & GROUPINGS_OF_THREADS;

	if (by == BY_PROCESS && !query->caps->has_pids) {
		error_set(err, ERROR_FAILED,
			  "%s: this trace does not say which process a thread is in; use --by "
			  "name, or record with perf, LTTng or Perfetto, or the event "
			  "task:task_newtask",
			  query->path);
		return NULL;
	}

	struct groups *groups = groups_alloc(query, by,
					     of_threads ? sched_thread_count(query->sched)
							: query_cpu_count(query) + 1);

	if (of_threads)
		group_listed_threads(groups, also);
	else
		group_places(groups);
	return groups;
}

struct groups *
groups_of_all_threads(const struct query *query, enum grouping by)
{
	struct groups *groups = groups_alloc(query, by, sched_thread_count(query->sched));
	struct idmap by_key = { 0 };

	for (size_t i = 0; i < groups->subjects; i++) {
		const struct thread *thread = sched_thread(query->sched, i);

		if (!thread->idle)
			add_thread(groups, &by_key, thread,
				   by == BY_THREAD ||
					   (by == BY_PROCESS && thread->pid == PID_NONE));
	}
	idmap_clear(&by_key, NULL);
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
	struct table *table = table_new(NULL, 0, groups->query->hz);

	for (const struct column *const *column = leading[groups->by]; *column; column++)
		table_add_column(table, **column);
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i]);
	return table;
}

void
table_put_thread_id(struct table *table, const struct query *query, const struct thread *thread)
{
	char id[ID_TEXT_SIZE];

	table_put_text(table, thread ? query_id_text(query, thread->id, id) : NULL);
}

void
groups_put(const struct groups *groups, uint32_t index, struct table *table)
{
	const struct group *group = &g_array_index(groups->all, struct group, index);
	const struct thread *thread = group->thread;

	if (groups->by == BY_CPU) /* as subject_of() numbers them */
		table_put_count_if(table, group->first_member, group->first_member - 1);
	if (!thread)
		return;

	const bool has_pid = thread->pid != PID_NONE;
	const char *name = grouping_name(groups->query, groups->by, thread);

	if (groups->by == BY_THREAD)
		table_put_thread_id(table, groups->query, thread);
	else if (groups->by == BY_PROCESS)
		table_put_count_if(table, has_pid, (uint64_t)thread->pid);
	table_put_name(table, groups->by == BY_PROCESS && !has_pid ? "(process unknown)" : name);
	if (groups->by == BY_THREAD)
		table_put_count_if(table, has_pid, (uint64_t)thread->pid);
	else
		table_put_count(table, group->members);
}
