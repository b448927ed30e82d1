#include "lib/record/thread_settings.h"

#include <unistd.h>

#include "lib/record/machine.h"
#include "lib/trace/batch.h"
#include "lib/trace/cgroup_path.h"

#define SETTINGS_READ_PERIOD (NS_PER_SECOND / 2)
/* Past this many, the limits are all read and told afresh. */
#define MAX_CGROUPS 65536
#define CGROUP_V2 0

struct settings {
	name_id cgroup, cpus; /* 0 if unknown */
};

struct known_thread {
	pid_t pid, tid; /* the first may be PID_NONE */
	struct settings found, told;
	priority prio;
	bool doubts_cgroup; /* it may be in another than was found */
	bool has_run;	    /* since it was read, so it is on the list */
	ticks next_reading;
};

struct limit {
	uint64_t quota;
	int32_t period;
	ticks next_reading;
};

struct thread_settings {
	struct thread_settings_options options;
	int32_t hierarchy;   /* that has the CPU controller */
	GHashTable *threads; /* by tid */
	GArray *have_run;    /* their tids */
	GHashTable *limits;  /* by path */
};

/*
 * Each line is such as "4:cpu,cpuacct:/path", or "0::/path" for cgroup v2, which comes last.
 * Returns the path in the hierarchy that has the CPU controller, or 0, and gives that hierarchy's
 * id.
 */
static name_id
read_cgroup(pid_t tid, int32_t *hierarchy)
{
	g_autofree char *text = machine_read("/proc/%d/cgroup", tid);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *id = strsep(&line, ":");
		char *controllers = strsep(&line, ":");

		for (const char *name; line && (name = strsep(&controllers, ","));) {
			if (!*name || strcmp(name, "cpu") == 0) {
				*hierarchy = (int32_t)g_ascii_strtoll(id, NULL, 10);
				return name_intern(line, SIZE_MAX);
			}
		}
	}
	return 0;
}

/*
 * cpu.max is such as "20000 100000" or "max 100000". In cgroup v1 each is a file, and no limit is
 * -1.
 */
static struct limit
read_limit(const struct thread_settings *all, const char *path)
{
	const bool is_v2 = all->hierarchy == CGROUP_V2;
	g_autofree char *quota = machine_read(
		is_v2 ? "/sys/fs/cgroup%s/cpu.max" : "/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", path);

	if (!quota || !g_ascii_isdigit(*quota))
		return (struct limit){ COUNT_UNKNOWN, -1, 0 };

	g_autofree char *period =
		is_v2 ? NULL : machine_read("/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", path);
	char *rest;
	const uint64_t allowed = g_ascii_strtoull(quota, &rest, 10);

	return (struct limit){ allowed, (int32_t)g_ascii_strtoll(period ? period : rest, NULL, 10),
			       0 };
}

struct thread_settings *
thread_settings_new(const struct thread_settings_options *options)
{
	struct thread_settings *all = g_new0(struct thread_settings, 1);

	all->options = *options;
	all->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	all->have_run = g_array_new(FALSE, FALSE, sizeof(pid_t));
	all->limits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	read_cgroup(getpid(), &all->hierarchy);
	return all;
}

void
thread_settings_free(struct thread_settings *all)
{
	g_hash_table_unref(all->threads);
	g_array_unref(all->have_run);
	g_hash_table_unref(all->limits);
	g_free(all);
}

static struct known_thread *
find(const struct thread_settings *all, task_id task)
{
	return task == TASK_NONE ? NULL
				 : g_hash_table_lookup(all->threads, GINT_TO_POINTER((pid_t)task));
}

static struct known_thread *
add(struct thread_settings *all, pid_t pid, pid_t tid)
{
	struct known_thread *thread = g_new(struct known_thread, 1);

	*thread =
		(struct known_thread){ pid, tid, .prio = PRIORITY_UNKNOWN, .doubts_cgroup = true };
	g_hash_table_insert(all->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

/* Returns false if the thread has gone. */
static bool
read_thread(const struct thread_settings *all, struct known_thread *thread)
{
	int32_t hierarchy;

	/* A thread whose fork was not seen may be one that came back to a CPU after its exit. */
	if (thread->pid == PID_NONE && !thread->found.cpus && !machine_thread_is_alive(thread->tid))
		return false;
	if (!(thread->found.cpus = machine_thread_affinity(thread->tid)))
		return false;
	if (thread->doubts_cgroup)
		thread->found.cgroup = read_cgroup(thread->tid, &hierarchy);
	thread->doubts_cgroup = !all->options.has_tracepoints;
	if (!all->options.has_tracepoints)
		thread->prio = machine_thread_priority(thread->tid);
	return true;
}

/* A quota holds for all the cgroups below its own. */
static void
tell_limits(struct thread_settings *all, name_id path, ticks time)
{
	if (g_hash_table_size(all->limits) > MAX_CGROUPS)
		g_hash_table_remove_all(all->limits);
	for (; path; path = cgroup_parent(path)) {
		const struct limit *told = g_hash_table_lookup(all->limits, GUINT_TO_POINTER(path));

		if (told && time < told->next_reading)
			return;

		struct limit limit = read_limit(all, name_text(path));
		struct event event = event_at(NULL, EVENT_CPU_MAX, time, CPU_NONE);

		event.cpu_max.path = path;
		event.cpu_max.quota = limit.quota;
		event.cpu_max.period = limit.period;
		if (told ? limit.quota != told->quota || limit.period != told->period
			 : limit.quota != COUNT_UNKNOWN)
			all->options.emit(all->options.self, &event);
		limit.next_reading = time + SETTINGS_READ_PERIOD;
		g_hash_table_insert(all->limits, GUINT_TO_POINTER(path),
				    g_memdup2(&limit, sizeof(limit)));
	}
}

static void
tell_if_changed(const struct thread_settings *all, struct event event, name_id found, name_id *told)
{
	event.other_name = found;
	if (!found || found == *told)
		return;
	*told = found;
	all->options.emit(all->options.self, &event);
}

static void
tell(struct thread_settings *all, struct known_thread *thread, ticks time)
{
	struct event event = event_at(NULL, EVENT_AFFINITY, time, CPU_NONE);

	event.other = task_of_tid(thread->tid);
	tell_if_changed(all, event, thread->found.cpus, &thread->told.cpus);
	event.kind = EVENT_CGROUP;
	event.flags = EVENT_HINT;
	tell_if_changed(all, event, thread->found.cgroup, &thread->told.cgroup);
	tell_limits(all, thread->found.cgroup, time);
}

void
thread_settings_add(struct thread_settings *all, pid_t pid, pid_t tid)
{
	read_thread(all, add(all, pid, tid));
}

void
thread_settings_tell(struct thread_settings *all, pid_t tid, ticks time)
{
	struct known_thread *thread = find(all, task_of_tid(tid));

	if (thread)
		tell(all, thread, time);
}

bool
thread_settings_follow_move(const struct thread_settings *all, struct event *move)
{
	const bool is_followed = MAX(move->cgroup.root, CGROUP_V2) == all->hierarchy;

	move->cgroup.root = -1;
	return is_followed;
}

priority
thread_settings_priority(const struct thread_settings *all, task_id task)
{
	const struct known_thread *thread = find(all, task);

	return thread ? thread->prio : PRIORITY_UNKNOWN;
}

static void
note_running(struct thread_settings *all, task_id task)
{
	if (task == TASK_IDLE || task == TASK_NONE)
		return;

	struct known_thread *thread = find(all, task);

	if (G_UNLIKELY(!thread))
		thread = add(all, PID_NONE, (pid_t)task);
	if (G_UNLIKELY(!thread->has_run))
		g_array_append_val(all->have_run, thread->tid);
	thread->has_run = true;
}

/*
 * A child starts in its parent's cgroup, unless clone3() puts a new process elsewhere, which is not
 * traced.
 */
static void
take_fork(struct thread_settings *all, const struct event *event)
{
	const struct known_thread *parent = find(all, event->fork.parent);
	const struct known_thread inherited =
		parent ? *parent : (struct known_thread){ .doubts_cgroup = true };
	struct known_thread *child = add(all, event->fork.child_tgid, (pid_t)event->fork.child);

	child->found.cgroup = child->told.cgroup = inherited.told.cgroup;
	child->doubts_cgroup = inherited.doubts_cgroup || child->pid == child->tid;
}

/* The event names one thread, whether or not the rest of its process went with it. */
static void
take_move(struct thread_settings *all, const struct event *event)
{
	GHashTableIter threads;
	void *value;

	for (g_hash_table_iter_init(&threads, all->threads);
	     g_hash_table_iter_next(&threads, NULL, &value);) {
		struct known_thread *thread = value;

		if (task_of_tid(thread->tid) == event->cgroup.task)
			thread->found.cgroup = thread->told.cgroup = event->cgroup.path;
		else if (task_of_tid(thread->pid) == event->cgroup.task)
			*thread = (struct known_thread){
				thread->pid,  thread->tid,	     .told.cpus = thread->told.cpus,
				thread->prio, .doubts_cgroup = true, thread->has_run
			};
	}
	tell_limits(all, event->cgroup.path, event->time);
}

/* A new program has often been given other settings by the one that ran it, as by taskset. */
static void
take_exec(struct thread_settings *all, const struct event *event)
{
	g_hash_table_remove(all->threads, GINT_TO_POINTER((pid_t)event->exec.old_task));
	note_running(all, event->task);

	struct known_thread *thread = find(all, event->task);

	if (!thread)
		return;
	if (thread->found.cpus)
		tell(all, thread, event->time);
	thread->next_reading = 0;
}

void
thread_settings_take(struct thread_settings *all, const struct event *event)
{
	if (event->kind == EVENT_SWITCH)
		note_running(all, event->sw.next);
	else if (event->kind == EVENT_SWITCH_IN)
		note_running(all, event->task);
	else if (event->kind == EVENT_FORK)
		take_fork(all, event);
	else if (event->kind == EVENT_EXEC)
		take_exec(all, event);
	else if (event->kind == EVENT_EXIT || event->kind == EVENT_GONE)
		g_hash_table_remove(all->threads, GINT_TO_POINTER((pid_t)event->thread.task));
	else if (event->kind == EVENT_CGROUP && !(event->flags & EVENT_HINT))
		take_move(all, event);
}

/* Returns whether the thread stays on the list. */
static bool
refresh_thread(struct thread_settings *all, pid_t tid, ticks time)
{
	struct known_thread *thread = find(all, task_of_tid(tid));

	if (!thread || !thread->has_run)
		return false;
	if (time < thread->next_reading)
		return true;
	thread->has_run = false;
	thread->next_reading = time + SETTINGS_READ_PERIOD;
	if (read_thread(all, thread))
		tell(all, thread, time);
	else
		g_hash_table_remove(all->threads, GINT_TO_POINTER(tid));
	return false;
}

void
thread_settings_refresh(struct thread_settings *all, ticks time)
{
	pid_t *tids = (pid_t *)all->have_run->data;
	guint kept = 0;

	for (guint i = 0; i < all->have_run->len; i++)
		if (refresh_thread(all, tids[i], time))
			tids[kept++] = tids[i];
	g_array_set_size(all->have_run, kept);
}
