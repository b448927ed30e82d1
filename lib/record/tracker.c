#include "lib/record/tracker.h"

#include <errno.h>

#include "lib/record/estimate.h"
#include "lib/trace/batch.h"

struct process {
	pid_t pid;
	size_t threads, threads_ever;
	struct amount totals[]; /* of its threads that have ended */
};

/* What the records alone tell of a thread, in all and before its counters were opened. */
struct witnessed {
	uint64_t all, head;
};

/* One counter of one thread. */
struct share {
	struct witnessed events;
	struct reading reported;
	struct amount total, since_tick;
};

struct tracked {
	pid_t tid;
	struct process *process;
	GList link; /* in the order of birth */
	uint16_t cpu;
	bool announced;	     /* the events have reached its birth */
	bool on_cpu, ran;    /* it may be; and it was, since the last reading */
	bool is_read;	     /* `latest` is still to be reported */
	ticks opened_at;     /* TICKS_MAX if it has no counters */
	ticks reported_at;   /* 0 before the first report */
	ticks running_since; /* 0 unless it is known to be running */
	struct witnessed run_time;
	int *fds;
	struct reading *latest;
	struct share shares[];
};

struct tracker {
	const struct plan *plan;
	struct meters *meters;
	struct evtr_events *trace;
	const struct track_table *table;
	GHashTable *threads, *processes; /* by id */
	GQueue order;
	ticks heads_until; /* when the latest head ended, if all have */
	size_t unmetered;  /* threads that are all head */
	bool lost_events;
};

struct tracker *
tracker_new(struct meters *meters, struct evtr_events *trace, const struct track_table *table)
{
	struct tracker *tracker = g_new(struct tracker, 1);

	*tracker = (struct tracker){
		.plan = meters->plan,
		.meters = meters,
		.trace = trace,
		.table = table,
		.threads = g_hash_table_new(NULL, NULL),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	return tracker;
}

static struct tracked *
find(const struct tracker *tracker, task_id tid)
{
	return g_hash_table_lookup(tracker->threads, GINT_TO_POINTER((pid_t)tid));
}

static struct process *
process_of(struct tracker *tracker, pid_t pid)
{
	struct process *process = g_hash_table_lookup(tracker->processes, GINT_TO_POINTER(pid));

	if (!process) {
		process =
			g_malloc0(sizeof(*process) + tracker->plan->count * sizeof(struct amount));
		process->pid = pid;
		g_hash_table_insert(tracker->processes, GINT_TO_POINTER(pid), process);
	}
	return process;
}

/* `fds` may be NULL. */
static struct tracked *
add(struct tracker *tracker, pid_t pid, pid_t tid, int *fds, ticks opened_at)
{
	const size_t count = tracker->plan->count;
	struct tracked *thread = g_malloc0(sizeof(*thread) + count * sizeof(struct share));

	thread->tid = tid;
	thread->process = process_of(tracker, pid);
	thread->link.data = thread;
	thread->cpu = CPU_NONE;
	thread->opened_at = fds ? opened_at : TICKS_MAX;
	thread->fds = fds;
	thread->latest = g_new0(struct reading, count);
	tracker->unmetered += !fds;
	tracker->heads_until = MAX(tracker->heads_until, opened_at);
	thread->process->threads++;
	thread->process->threads_ever++;
	g_hash_table_insert(tracker->threads, GINT_TO_POINTER(tid), thread);
	g_queue_push_tail_link(&tracker->order, &thread->link);
	return thread;
}

static void
drop(struct tracker *tracker, struct tracked *thread)
{
	if (!--thread->process->threads)
		g_hash_table_remove(tracker->processes, GINT_TO_POINTER(thread->process->pid));
	g_hash_table_remove(tracker->threads, GINT_TO_POINTER(thread->tid));
	g_queue_unlink(&tracker->order, &thread->link);
	tracker->unmetered -= !thread->fds;
	meters_close(tracker->meters, thread->fds);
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
add_row(const struct tracker *tracker, const struct tracked *thread, struct track_row row)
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
credit(const struct tracker *tracker, struct tracked *thread, size_t index, struct amount amount,
       ticks time)
{
	const struct planned_counter *counter = &tracker->plan->counters[index];
	struct event event = event_at(NULL, EVENT_COUNTER, time, CPU_NONE);

	if (!amount.known)
		return;
	/* Under one name, so that a counter which takes turns has one total. */
	amount.scaled |= plan_takes_turns(tracker->plan, index);
	add_amount(&thread->shares[index].total, amount);
	add_amount(&thread->shares[index].since_tick, amount);
	event.task = (task_id)thread->tid;
	event.count = amount.value;
	event.other_name = amount.scaled ? counter->scaled_name : counter->name;
	if (!counter->is_cpu_time)
		evtr_events_write(tracker->trace, &event);
}

/* Brings the thread's time on a CPU up to `time`. */
static void
advance(struct tracked *thread, ticks time)
{
	const ticks since = thread->running_since;

	if (!since || time <= since)
		return;
	thread->run_time.all += time - since;
	thread->run_time.head += MIN(time, thread->opened_at) - MIN(since, thread->opened_at);
	thread->running_since = time;
}

/* The latest reading of a counter, as if it had been there from the thread's birth. */
static struct reading
lifelong(const struct tracker *tracker, const struct tracked *thread, size_t index)
{
	const enum counter_source source = tracker->plan->counters[index].source;
	const struct share *share = &thread->shares[index];
	const struct witnessed seen = source == SOURCE_CLOCK ? thread->run_time : share->events;
	struct reading reading = thread->latest[index];

	reading.enabled += thread->run_time.head;
	if (source == SOURCE_HARDWARE)
		return reading;
	reading.running += thread->run_time.head;
	reading.value = MAX(reading.value + seen.head, share->reported.value);
	/* Opening a counter takes time, in which the records went on. */
	if (!plan_takes_turns(tracker->plan, index) &&
	    !(source == SOURCE_CLOCK && tracker->lost_events))
		reading.value = MAX(reading.value, seen.all);
	return reading;
}

static void
report(const struct tracker *tracker, struct tracked *thread, ticks time, bool last)
{
	advance(thread, time);
	for (size_t i = 0; i < tracker->plan->count; i++) {
		const struct reading now = lifelong(tracker, thread, i);
		struct reading *reported = &thread->shares[i].reported;
		const struct amount growth =
			estimate_growth(*reported, now, tracker->plan->turns, last);

		credit(tracker, thread, i, growth, time);
		*reported = growth.known ? now : *reported;
	}
	thread->reported_at = time;
}

static void
finish(struct tracker *tracker, struct tracked *thread, ticks time, bool exited)
{
	struct process *process = thread->process;
	struct amount totals[MAX_PLANNED + 1];

	meters_read(tracker->meters, thread->fds, thread->latest);
	report(tracker, thread, time, true);
	for (size_t i = 0; i < tracker->plan->count; i++)
		add_amount(&process->totals[i], totals[i] = thread->shares[i].total);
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
	int *fds = meters_open(tracker->meters, tid, at_exec);

	if (!fds)
		return errno == ESRCH || perf_fail(err, "open a counter");

	struct tracked *thread = add(tracker, pid, tid, fds, 0);

	thread->announced = thread->on_cpu = true;
	return true;
}

void
tracker_meet(struct tracker *tracker, pid_t pid, pid_t tid)
{
	if (find(tracker, (task_id)tid))
		return;

	const ticks now = perf_now();

	add(tracker, pid, tid, meters_open(tracker->meters, tid, false), now);
}

static void
hear_fork(struct tracker *tracker, const struct event *event)
{
	if (!find(tracker, event->other) && !find(tracker, event->task))
		return;
	tracker_meet(tracker, event->other_pid, (pid_t)event->other);

	struct tracked *child = find(tracker, event->other);
	g_autofree char *remark = g_strdup_printf("from %d", (pid_t)event->task);

	child->announced = true;
	add_row(tracker, child,
		(struct track_row){ event->time,
				    .event = child->tid == event->other_pid ? "fork"
									    : "thread_start",
				    .remark = remark });
}

static void
hear_exec(struct tracker *tracker, const struct event *event)
{
	struct tracked *thread =
		find(tracker, event->other == TASK_NONE ? event->task : event->other);
	struct tracked *first = find(tracker, event->task);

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
				    .remark = name_text(event->other_name) });
}

static void
witness(const struct tracker *tracker, struct tracked *thread, enum counter_source source)
{
	for (size_t i = 0; i < tracker->plan->count; i++)
		thread->shares[i].events.all += tracker->plan->counters[i].source == source;
}

static void
hear_departure(const struct tracker *tracker, struct tracked *thread, ticks time)
{
	witness(tracker, thread, SOURCE_SWITCHES);
	advance(thread, time);
	thread->running_since = 0;
	thread->on_cpu = false;
	thread->ran = true;
}

static void
hear_arrival(const struct tracker *tracker, struct tracked *thread, const struct event *event)
{
	/* A count is taken to have grown since the one before it, so a long sleep ends with a 0. */
	if (!thread->ran && !thread->is_read && thread->reported_at &&
	    event->time > thread->reported_at + 2 * READING_PERIOD)
		for (size_t i = 0; i < tracker->plan->count; i++)
			credit(tracker, thread, i,
			       (struct amount){ .known = thread->shares[i].total.known },
			       event->time);
	if (thread->cpu != event->cpu && thread->cpu != CPU_NONE)
		witness(tracker, thread, SOURCE_MIGRATIONS);
	thread->cpu = event->cpu;
	thread->running_since = event->time;
	thread->on_cpu = thread->ran = thread->announced = true;
}

static void
hear_switch(const struct tracker *tracker, const struct event *event)
{
	struct tracked *task = find(tracker, event->task);
	struct tracked *coming =
		event->kind == EVENT_SWITCH_IN ? task : find(tracker, event->other);

	if (task && event->kind != EVENT_SWITCH_IN)
		hear_departure(tracker, task, event->time);
	if (coming)
		hear_arrival(tracker, coming, event);
}

void
tracker_hear(struct tracker *tracker, const struct event *event)
{
	const kind_set kind = KIND(event->kind);
	struct tracked *other = kind & (KIND(EVENT_STATEDUMP) | KIND(EVENT_EXIT) | KIND(EVENT_GONE))
					? find(tracker, event->other)
					: NULL;

	if (kind & (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_IN) | KIND(EVENT_SWITCH_OUT))) {
		hear_switch(tracker, event);
	} else if (event->kind == EVENT_FORK) {
		hear_fork(tracker, event);
	} else if (event->kind == EVENT_EXEC) {
		hear_exec(tracker, event);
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
tracker_take_sample(struct tracker *tracker, size_t counter, const struct perf_record *sample)
{
	struct tracked *thread = find(tracker, (task_id)sample->tid);

	if (thread) {
		thread->shares[counter].events.all++;
		thread->shares[counter].events.head += sample->time < thread->opened_at;
	}
}

bool
tracker_needed_samples(const struct tracker *tracker, ticks since)
{
	return tracker->unmetered || tracker->heads_until >= since;
}

void
tracker_read(struct tracker *tracker)
{
	struct meters *meters = tracker->meters;
	const bool has_turns = tracker->plan->turns > 1;

	if (has_turns)
		meters->turn = (meters->turn + 1) % tracker->plan->turns;
	for (const GList *link = tracker->order.head; link; link = link->next) {
		struct tracked *thread = link->data;

		if (has_turns)
			meters_follow_turn(meters, thread->fds);
		thread->is_read = thread->announced &&
				  (thread->on_cpu || thread->ran || !thread->reported_at);
		thread->ran &= !thread->is_read;
		if (thread->is_read)
			meters_read(meters, thread->fds, thread->latest);
	}
}

static void
add_tick(const struct tracker *tracker, struct tracked *thread, ticks time)
{
	struct amount amounts[MAX_PLANNED + 1];

	for (size_t i = 0; i < tracker->plan->count; i++) {
		struct share *share = &thread->shares[i];

		amounts[i] = share->since_tick;
		/* A thread that does not run is not read, and has counted nothing. */
		share->since_tick = (struct amount){ .known = share->total.known };
	}
	add_row(tracker, thread, (struct track_row){ time, .event = "tick", .amounts = amounts });
}

void
tracker_report(struct tracker *tracker, ticks time, bool tick)
{
	for (const GList *link = tracker->order.head; link; link = link->next) {
		struct tracked *thread = link->data;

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
		struct tracked *thread = tracker->order.head->data;

		if (thread->announced)
			finish(tracker, thread, time, false);
		else
			drop(tracker, thread);
	}
}
