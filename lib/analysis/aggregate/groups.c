#include "lib/analysis/aggregate/groups.h"

#include "lib/base/error.h"
#include "lib/base/idmap.h"
#include "lib/base/text.h"

size_t
subject_count(const struct query *query, enum grouping by)
{
	return count_members(query, by) + sched_thread_count(query->sched);
}

const struct thread *
subject_thread(const struct query *query, enum grouping by, uint32_t subject)
{
	const uint32_t members = count_members(query, by);

	return subject < members ? query->selection.cgroups->members[subject].thread
				 : sched_thread(query->sched, subject - members);
}

name_id
subject_cgroup(const struct query *query, uint32_t subject)
{
	return subject < count_members(query, BY_CGROUP)
		       ? query->selection.cgroups->members[subject].path
		       : thread_cgroup_at(subject_thread(query, BY_CGROUP, subject), 0);
}

const struct thread_totals *
subject_totals(const struct query *query, enum grouping by, uint32_t subject)
{
	static const struct thread_totals none;
	const struct thread *thread = subject_thread(query, by, subject);

	if (subject < count_members(query, by)) {
		const uint32_t common = query->selection.cgroups->members[subject].common;
		const struct cgroup_totals *cgroup =
			query->totals.moved ? &query->totals.moved->of_cgroup[common] : NULL;

		return cgroup && subject && cgroup->first_active == subject ? &cgroup->sum : &none;
	}
	return count_members(query, by) && selection_moves(&query->selection, thread->index)
		       ? &none
		       : query_thread_totals(query, thread);
}

struct member_activity
subject_activity(const struct query *query, enum grouping by, uint32_t subject)
{
	const struct thread_totals *totals = subject_totals(query, by, subject);

	return subject < count_members(query, by) && query->totals.moved
		       ? query->totals.moved->of_member[subject]
		       : (struct member_activity){ thread_was_active(totals),
						   totals->unfinished_wait, false };
}

bool
subject_is_listed(const struct query *query, enum grouping by, uint32_t subject)
{
	const struct thread *thread = subject_thread(query, by, subject);

	return !thread->idle && query_selects_thread(query, thread) &&
	       subject_activity(query, by, subject).any;
}

struct listed {
	task_id id;
	uint32_t subject;
};

static int
compare_listed(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->subject > b->subject) - (a->subject < b->subject);
}

name_id
name_stem(name_id name)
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

/* Returns a thread's name, or for BY_PROCESS its process's command line or leader's name. */
static const char *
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
	return by == BY_STEM ? name_stem(thread->last_name) : thread->last_name;
}

name_id
group_name(const struct groups *groups, uint32_t index)
{
	const struct group *group = &g_array_index(groups->all, struct group, index);

	if (groups->by == BY_CGROUP)
		return group->cgroup ? group->cgroup : name_for("(cgroup unknown)");

	const name_id name = name_of(groups->query, groups->by, group->thread);
	const char *text = name_text(name);

	if (groups->by != BY_PROCESS || *text != '/')
		return name;

	const char *program = (const char *)find_last_byte(text, '/', strcspn(text, " ")) + 1;

	return *program ? name_for(program) : name;
}

uint64_t
grouping_key(const struct query *query, enum grouping by, uint32_t subject)
{
	const struct thread *thread = subject_thread(query, by, subject);

	if (by == BY_CGROUP)
		return subject_cgroup(query, subject);
	if (by == BY_NAME || by == BY_STEM)
		return name_of(query, by, thread);
	return by == BY_PROCESS ? (uint64_t)thread->pid : thread->index;
}

uint32_t
first_of_group(struct idmap *firsts, const struct query *query, enum grouping by, uint32_t subject)
{
	const uint64_t key = grouping_key(query, by, subject);
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(firsts, key));

	if (!known)
		idmap_set(firsts, key, GUINT_TO_POINTER(subject + 1));
	return known ? known - 1 : subject;
}

static void
add_member(struct groups *groups, uint32_t index, uint32_t subject)
{
	struct group *group = &g_array_index(groups->all, struct group, index);

	groups->next_member[subject] = group->first_member;
	group->members += !subject_is_common(groups->query, groups->by, subject);
	group->first_member = subject;
	groups->of_subject[subject] = index;
}

/* A process is named after its leader, even one that is not listed itself. */
static void
add_thread(struct groups *groups, struct idmap *by_key, uint32_t subject, bool alone)
{
	const struct thread *thread = subject_thread(groups->query, groups->by, subject);
	const uint64_t key = grouping_key(groups->query, groups->by, subject);
	uint32_t known = alone ? 0 : GPOINTER_TO_UINT(idmap_get(by_key, key));

	if (!known) {
		const struct process *process =
			groups->by == BY_PROCESS ? sched_process(groups->query->sched, thread)
						 : NULL;
		const struct group group = { .thread = process && process->leader ? process->leader
										  : thread,
					     .cgroup = groups->by == BY_CGROUP ? (name_id)key : 0,
					     .first_member = NO_SUBJECT };

		known = g_array_append_val(groups->all, group)->len;
		if (!alone)
			idmap_set(by_key, key, GUINT_TO_POINTER(known));
	}
	add_member(groups, known - 1, subject);
}

static bool
is_marked(const GArray *flags, uint32_t subject)
{
	return flags && subject < flags->len && g_array_index(flags, bool, subject);
}

static void
group_listed_threads(struct groups *groups, const GArray *also)
{
	g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct listed));
	struct idmap by_key = { 0 };

	for (uint32_t i = 0; i < groups->subjects; i++) {
		const struct thread *thread = subject_thread(groups->query, groups->by, i);

		if (subject_is_listed(groups->query, groups->by, i) ||
		    (is_marked(also, i) && !thread->idle &&
		     !subject_is_common(groups->query, groups->by, i)))
			g_array_append_vals(listed, &(struct listed){ thread->id, i }, 1);
	}
	g_array_sort(listed, compare_listed);
	for (size_t i = 0; i < listed->len; i++)
		add_thread(groups, &by_key, g_array_index(listed, struct listed, i).subject,
			   groups->by == BY_THREAD);
	for (uint32_t i = 0; subject_is_common(groups->query, groups->by, i); i++)
		if (is_marked(also, i) || idmap_get(&by_key, subject_cgroup(groups->query, i)))
			add_thread(groups, &by_key, i, false);
	idmap_clear(&by_key, NULL);
}

static void
add_place(struct groups *groups, uint16_t cpu)
{
	g_array_append_vals(groups->all, &(struct group){ .first_member = NO_SUBJECT }, 1);
	add_member(groups, groups->all->len - 1,
		   subject_at(groups->query, groups->by, NULL, cpu, 0));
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
	if (by == BY_CGROUP && !query_need_cgroups(query, err)) {
		g_prefix_error(err, "%s: ", query->path);
		return NULL;
	}

	struct groups *groups = groups_alloc(
		query, by, of_threads ? subject_count(query, by) : query_cpu_count(query) + 1);

	if (of_threads)
		group_listed_threads(groups, also);
	else
		group_places(groups);
	return groups;
}

struct groups *
groups_of_all_threads(const struct query *query, enum grouping by)
{
	struct groups *groups = groups_alloc(query, by, subject_count(query, by));
	struct idmap by_key = { 0 };

	for (uint32_t i = 0; i < groups->subjects; i++) {
		const struct thread *thread = subject_thread(query, by, i);

		if (!thread->idle && !subject_is_common(query, by, i))
			add_thread(groups, &by_key, i,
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

static void
note_cgroups(struct table *table, const struct groups *groups)
{
	const struct cgroups *cgroups = sched_cgroups(groups->query->sched);

	if (!cgroups->sampled)
		table_note(table,
			   "The trace has only moves between cgroups, so a thread's is unknown "
			   "until %s is moved.",
			   groups->query->caps->has_pids ? "it, its process or an ancestor"
							 : "it or an ancestor");
	if (!cgroups->sampled && cgroups->hierarchies > 1)
		table_note(table,
			   "Threads moved in %zu hierarchies; these cgroups are of number %d in "
			   "/proc/cgroups, which had the most moves.",
			   cgroups->hierarchies, cgroups->root);
	if (cgroups->cut)
		table_note(table, "There are too many moves between cgroups to follow; the rest of "
				  "the time is in no known cgroup.");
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
	static const struct column cgroup = { "cgroup", NULL, COLUMN_TEXT,
					      COLUMN_JOINS | COLUMN_CGROUP };
	static const struct column *const leading[BY_UNSET][4] = {
		[BY_THREAD] = { &id, &name, &pid_detail },
		[BY_PROCESS] = { &pid, &name, &threads },
		[BY_NAME] = { &name, &threads },
		[BY_CGROUP] = { &cgroup, &threads },
		[BY_CPU] = { &cpu },
	};
	struct table *table = table_new(NULL, 0, groups->query->hz);

	for (const struct column *const *column = leading[groups->by]; *column; column++)
		table_add_column(table, **column);
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i]);
	if (groups->by == BY_CGROUP || groups->query->filter->cgroups)
		note_cgroups(table, groups);
	return table;
}

void
table_put_thread_id(struct table *table, const struct query *query, const struct thread *thread)
{
	char id[ID_TEXT_SIZE];

	table_put_text(table, thread ? query_id_text(query, thread->id, id) : NULL);
}

static const char *
name_in_table(const struct query *query, enum grouping by, const struct thread *thread,
	      name_id cgroup)
{
	if (by == BY_PROCESS && thread->pid == PID_NONE)
		return "(process unknown)";
	return by == BY_CGROUP ? name_text(cgroup) : grouping_name(query, by, thread);
}

void
table_put_group_of(struct table *table, const struct query *query, enum grouping by,
		   uint32_t subject)
{
	const struct thread *thread = subject_thread(query, by, subject);
	const name_id cgroup = by == BY_CGROUP ? subject_cgroup(query, subject) : 0;
	char id[ID_TEXT_SIZE];

	table_put_name(table, name_in_table(query, by, thread, cgroup));
	if (by == BY_PROCESS && thread->pid != PID_NONE)
		table_put_text(table, query_id_text(query, (task_id)thread->pid, id));
	else
		table_put_thread_id(table, query, by == BY_THREAD ? thread : NULL);
}

void
groups_put(const struct groups *groups, uint32_t index, struct table *table)
{
	const struct group *group = &g_array_index(groups->all, struct group, index);
	const struct thread *thread = group->thread;

	if (groups->by == BY_CPU) /* as subject_at() numbers them */
		table_put_count_if(table, group->first_member, group->first_member - 1);
	if (!thread)
		return;

	const bool has_pid = thread->pid != PID_NONE;

	if (groups->by == BY_THREAD)
		table_put_thread_id(table, groups->query, thread);
	else if (groups->by == BY_PROCESS)
		table_put_count_if(table, has_pid, (uint64_t)thread->pid);
	table_put_name(table, name_in_table(groups->query, groups->by, thread, group->cgroup));
	if (groups->by == BY_THREAD)
		table_put_count_if(table, has_pid, (uint64_t)thread->pid);
	else
		table_put_count(table, group->members);
}
