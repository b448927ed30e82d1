#include "lib/record/counter_tracker.h"

#include <errno.h>

#include "lib/record/scale.h"
#include "lib/trace/batch.h"

struct tracked_process {
	pid_t pid;
	size_t threads, threads_ever;
	struct amount totals[]; /* of its threads that have ended */
};

/* A count taken from the records alone: in all, and before the thread's counters were opened. */
struct observed {
	uint64_t all, head;
};

/* One counter of one thread. */
struct thread_counter {
	struct observed events;
	struct counter_reading reported;
	struct amount total, since_tick;
};

struct tracked_thread {
	pid_t tid;
	struct tracked_process *process;
	GList link; /* in the order of creation */
	uint16_t cpu;
	bool announced;	     /* the events have reached its fork */
	bool on_cpu, ran;    /* it may be running now; it ran since the last reading */
	bool is_read;	     /* `latest` is still to be reported */
	ticks opened_at;     /* TICKS_MAX if it has no counters */
	ticks reported_at;   /* 0 before the first report */
	ticks running_since; /* 0 unless it is known to be running */
	struct observed run_time;
	int *fds;
	struct counter_reading *latest;
	struct thread_counter per_counter[];
};

struct tracker {
	const struct counter_list *list;
	struct counters *counters;
	void (*write)(void *self, const struct event *);
	void *self;
	const struct track_table *table;
	GHashTable *threads, *processes; /* by id */
	GQueue order;
	ticks heads_until;	 /* when the latest head ended, if every thread has counters */
	size_t without_counters; /* threads whose counters could not be opened */
	bool lost_events;
};

struct tracker *
tracker_new(struct counters *counters, void (*write)(void *self, const struct event *), void *self,
	    const struct track_table *table)
{
	struct tracker *tracker = g_new(struct tracker, 1);

	*tracker = (struct tracker){
		.list = counters->list,
		.counters = counters,
		.write = write,
		.self = self,
		.table = table,
		.threads = g_hash_table_new(NULL, NULL),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	return tracker;
}

static struct tracked_thread *
find(const struct tracker *tracker, task_id tid)
{
	return g_hash_table_lookup(tracker->threads, GINT_TO_POINTER((pid_t)tid));
}

static struct tracked_process *
process_of(struct tracker *tracker, pid_t pid)
{
	struct tracked_process *process =
		g_hash_table_lookup(tracker->processes, GINT_TO_POINTER(pid));

	if (!process) {
		process =
			g_malloc0(sizeof(*process) + tracker->list->count * sizeof(struct amount));
		process->pid = pid;
		g_hash_table_insert(tracker->processes, GINT_TO_POINTER(pid), process);
	}
	return process;
}

/* Starts to track a thread. `fds` is NULL if its counters could not be opened. */
static struct tracked_thread *
add(struct tracker *tracker, pid_t pid, pid_t tid, int *fds, ticks opened_at)
{
	const size_t count = tracker->list->count;
	struct tracked_thread *thread =
		g_malloc0(sizeof(*thread) + count * sizeof(struct thread_counter));

	thread->tid = tid;
	thread->process = process_of(tracker, pid);
	thread->link.data = thread;
	thread->cpu = CPU_NONE;
	thread->opened_at = fds ? opened_at : TICKS_MAX;
	thread->fds = fds;
	thread->latest = g_new0(struct counter_reading, count);
	tracker->without_counters += !fds;
	tracker->heads_until = MAX(tracker->heads_until, opened_at);
	thread->process->threads++;
	thread->process->threads_ever++;
	g_hash_table_insert(tracker->threads, GINT_TO_POINTER(tid), thread);
	g_queue_push_tail_link(&tracker->order, &thread->link);
	return thread;
}

static void
drop(struct tracker *tracker, struct tracked_thread *thread)
{
	if (!--thread->process->threads)
		g_hash_table_remove(tracker->processes, GINT_TO_POINTER(thread->process->pid));
	g_hash_table_remove(tracker->threads, GINT_TO_POINTER(thread->tid));
	g_queue_unlink(&tracker->order, &thread->link);
	tracker->without_counters -= !thread->fds;
	counters_close(tracker->counters, thread->fds);
	g_free(thread->latest);
	g_free(thread);
}

void
tracker_free(struct tracker *tracker)
{
	while (tracker->order.head)
		drop(tracker, tracker->order.head->data);
	g_hash_table_unref(tracker->threads);
	g_hash_table_unref(tracker->processes);
	g_free(tracker);
}

static void
add_row(const struct tracker *tracker, const struct tracked_thread *thread, struct track_row row)
{
	row.pid = thread ? thread->process->pid : 0;
	row.tid = thread ? thread->tid : 0;
	if (tracker->table)
		track_table_add(tracker->table, &row);
}

static void
add_amount(struct amount *sum, struct amount more)
{
	*sum = (struct amount){ sum->value + more.value, sum->known || more.known,
				sum->scaled || more.scaled };
}

static void
add_count(const struct tracker *tracker, struct tracked_thread *thread, size_t index,
	  struct amount amount, ticks time)
{
	const struct counter_spec *counter = &tracker->list->counters[index];
	struct event event = event_at(NULL, EVENT_COUNTER, time, CPU_NONE);

	if (!amount.known)
		return;
	/* A multiplexed counter always has its scaled name, so that it has one total. */
	amount.scaled |= counter_is_multiplexed(tracker->list, index);
	add_amount(&thread->per_counter[index].total, amount);
	add_amount(&thread->per_counter[index].since_tick, amount);
	event.task = (task_id)thread->tid;
	event.counter.count = amount.value;
	event.counter.name = amount.scaled ? counter->scaled_name : counter->name;
	if (!counter->is_cpu_time)
		tracker->write(tracker->self, &event);
}

/* Brings the thread's time on a CPU up to `time`. */
static void
advance(struct tracked_thread *thread, ticks time)
{
	const ticks since = thread->running_since;

	if (!since || time <= since)
		return;
	thread->run_time.all += time - since;
	thread->run_time.head += MIN(time, thread->opened_at) - MIN(since, thread->opened_at);
	thread->running_since = time;
}

/* Returns a counter's latest reading, as if it had been open since the thread's fork. */
static struct counter_reading
lifetime_reading(const struct tracker *tracker, const struct tracked_thread *thread, size_t index)
{
	const enum counter_source source = tracker->list->counters[index].source;
	const struct thread_counter *counter = &thread->per_counter[index];
	const struct observed seen = source == SOURCE_CLOCK ? thread->run_time : counter->events;
	struct counter_reading reading = thread->latest[index];

	reading.enabled += thread->run_time.head;
	if (source == SOURCE_HARDWARE)
		return reading;
	reading.running += thread->run_time.head;
	reading.value = MAX(reading.value + seen.head, counter->reported.value);
	/* Opening a counter takes time, in which the records went on. */
	if (!counter_is_multiplexed(tracker->list, index) &&
	    !(source == SOURCE_CLOCK && tracker->lost_events))
		reading.value = MAX(reading.value, seen.all);
	return reading;
}

static void
report(const struct tracker *tracker, struct tracked_thread *thread, ticks time, bool last)
{
	advance(thread, time);
	for (size_t i = 0; i < tracker->list->count; i++) {
		const struct counter_reading now = lifetime_reading(tracker, thread, i);
		struct counter_reading *reported = &thread->per_counter[i].reported;
		const struct amount growth =
			scale_growth(*reported, now, tracker->list->sets, last);

		add_count(tracker, thread, i, growth, time);
		if (growth.known)
			*reported = now;
	}
	thread->reported_at = time;
}

static void
finish(struct tracker *tracker, struct tracked_thread *thread, ticks time, bool exited)
{
	struct tracked_process *process = thread->process;
	struct amount totals[MAX_COUNTERS + 1];

	counters_read(tracker->counters, thread->fds, thread->latest);
	report(tracker, thread, time, true);
	for (size_t i = 0; i < tracker->list->count; i++)
		add_amount(&process->totals[i], totals[i] = thread->per_counter[i].total);
	if (!exited || process->threads_ever > 1)
		add_row(tracker, thread,
			(struct track_row){ time, .event = exited ? "thread_exit" : "detach",
					    .amounts = totals });
	if (exited && process->threads == 1)
		add_row(tracker, thread,
			(struct track_row){ time, .event = "exit", .amounts = process->totals });
	drop(tracker, thread);
}

bool
tracker_attach(struct tracker *tracker, pid_t pid, pid_t tid, bool at_exec, GError **err)
{
	int *fds = counters_open(tracker->counters, tid, at_exec);

	if (!fds)
		return errno == ESRCH || perf_fail(err, "open a counter");

	struct tracked_thread *thread = add(tracker, pid, tid, fds, 0);

	thread->announced = thread->on_cpu = true;
	return true;
}

void
tracker_add_thread(struct tracker *tracker, pid_t pid, pid_t tid)
{
	if (find(tracker, (task_id)tid))
		return;

	const ticks now = perf_now();

	add(tracker, pid, tid, counters_open(tracker->counters, tid, false), now);
}

static void
handle_fork(struct tracker *tracker, const struct event *event)
{
	if (!find(tracker, event->fork.child) && !find(tracker, event->fork.parent))
		return;
	tracker_add_thread(tracker, event->fork.child_tgid, (pid_t)event->fork.child);

	struct tracked_thread *child = find(tracker, event->fork.child);
	g_autofree char *remark = g_strdup_printf("from %d", (pid_t)event->fork.parent);
	const char *what = child->tid == event->fork.child_tgid ? "fork" : "thread_start";

	child->announced = true;
	add_row(tracker, child, (struct track_row){ event->time, .event = what, .remark = remark });
}

static void
handle_exec(struct tracker *tracker, const struct event *event)
{
	const task_id old_task = event->exec.old_task;
	struct tracked_thread *thread =
		find(tracker, old_task == TASK_NONE ? event->task : old_task);
	struct tracked_thread *first = find(tracker, event->task);

	if (!thread)
		return;
	if (thread != first) {
		if (first)
			finish(tracker, first, event->time, true);
		g_hash_table_remove(tracker->threads, GINT_TO_POINTER(thread->tid));
		thread->tid = (pid_t)event->task;
		g_hash_table_insert(tracker->threads, GINT_TO_POINTER(thread->tid), thread);
	}
	advance(thread, event->time);
	thread->running_since = event->time;
	thread->cpu = event->cpu;
	add_row(tracker, thread,
		(struct track_row){ event->time, .event = "exec",
				    .remark = name_text(event->exec.comm) });
}

static void
observe(const struct tracker *tracker, struct tracked_thread *thread, enum counter_source source)
{
	for (size_t i = 0; i < tracker->list->count; i++)
		thread->per_counter[i].events.all += tracker->list->counters[i].source == source;
}

static void
switch_out(const struct tracker *tracker, struct tracked_thread *thread, ticks time)
{
	observe(tracker, thread, SOURCE_SWITCHES);
	advance(thread, time);
	thread->running_since = 0;
	thread->on_cpu = false;
	thread->ran = true;
}

static void
switch_in(const struct tracker *tracker, struct tracked_thread *thread, const struct event *event)
{
	/* A count is taken to have grown since the one before it, so a long sleep ends with a 0. */
	if (!thread->ran && !thread->is_read && thread->reported_at &&
	    event->time > thread->reported_at + 2 * COUNTER_READ_PERIOD)
		for (size_t i = 0; i < tracker->list->count; i++)
			add_count(tracker, thread, i,
				  (struct amount){ .known = thread->per_counter[i].total.known },
				  event->time);
	if (thread->cpu != event->cpu && thread->cpu != CPU_NONE)
		observe(tracker, thread, SOURCE_MIGRATIONS);
	thread->cpu = event->cpu;
	thread->running_since = event->time;
	thread->on_cpu = thread->ran = thread->announced = true;
}

static void
handle_switch(const struct tracker *tracker, const struct event *event)
{
	const bool has_prev = event->kind != EVENT_SWITCH_IN;
	struct tracked_thread *prev = has_prev ? find(tracker, event->sw.prev) : NULL;
	struct tracked_thread *next = find(tracker, has_prev ? event->sw.next : event->task);

	if (prev)
		switch_out(tracker, prev, event->time);
	if (next)
		switch_in(tracker, next, event);
}

void
tracker_add_event(struct tracker *tracker, const struct event *event)
{
	const kind_set kind = KIND(event->kind);
	struct tracked_thread *other =
		kind & (KIND(EVENT_STATEDUMP) | KIND(EVENT_EXIT) | KIND(EVENT_GONE))
			? find(tracker, event->thread.task)
			: NULL;

	if (kind & (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_IN) | KIND(EVENT_SWITCH_OUT))) {
		handle_switch(tracker, event);
	} else if (event->kind == EVENT_FORK) {
		handle_fork(tracker, event);
	} else if (event->kind == EVENT_EXEC) {
		handle_exec(tracker, event);
	} else if (event->kind == EVENT_LOST) {
		tracker->lost_events = true;
		add_row(tracker, NULL, (struct track_row){ event->time, .event = "lost" });
	} else if (other && event->kind == EVENT_STATEDUMP) {
		other->on_cpu = false;
	} else if (other) {
		finish(tracker, other, event->time, true);
	}
}

void
tracker_add_sample(struct tracker *tracker, size_t counter, const struct ring_record *sample)
{
	struct tracked_thread *thread = find(tracker, (task_id)sample->tid);

	if (thread) {
		thread->per_counter[counter].events.all++;
		thread->per_counter[counter].events.head += sample->time < thread->opened_at;
	}
}

bool
tracker_needed_samples(const struct tracker *tracker, ticks since)
{
	return tracker->without_counters || tracker->heads_until >= since;
}

void
tracker_read(struct tracker *tracker)
{
	struct counters *counters = tracker->counters;
	const bool multiplexed = tracker->list->sets > 1;

	if (multiplexed)
		counters->active_set = (counters->active_set + 1) % tracker->list->sets;
	for (const GList *link = tracker->order.head; link; link = link->next) {
		struct tracked_thread *thread = link->data;

		if (multiplexed)
			counters_rotate(counters, thread->fds);
		thread->is_read = thread->announced &&
				  (thread->on_cpu || thread->ran || !thread->reported_at);
		thread->ran &= !thread->is_read;
		if (thread->is_read)
			counters_read(counters, thread->fds, thread->latest);
	}
}

static void
add_tick(const struct tracker *tracker, struct tracked_thread *thread, ticks time)
{
	struct amount amounts[MAX_COUNTERS + 1];

	for (size_t i = 0; i < tracker->list->count; i++) {
		struct thread_counter *counter = &thread->per_counter[i];

		amounts[i] = counter->since_tick;
		/* A thread that does not run is not read, and has counted nothing. */
		counter->since_tick = (struct amount){ .known = counter->total.known };
	}
	add_row(tracker, thread, (struct track_row){ time, .event = "tick", .amounts = amounts });
}

void
tracker_report(struct tracker *tracker, ticks time, bool tick)
{
	for (const GList *link = tracker->order.head; link; link = link->next) {
		struct tracked_thread *thread = link->data;

		if (thread->is_read || (tick && thread->ran))
			report(tracker, thread, time, false);
		thread->is_read = false;
		if (tick && thread->announced)
			add_tick(tracker, thread, time);
	}
}

void
tracker_finish(struct tracker *tracker, ticks time)
{
	while (tracker->order.head) {
		struct tracked_thread *thread = tracker->order.head->data;

		if (thread->announced)
			finish(tracker, thread, time, false);
		else
			drop(tracker, thread);
	}
}
