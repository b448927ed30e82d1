#include "lib/record/tracker.h"

#include "lib/record/estimate.h"
#include "lib/trace/batch.h"

/* Totals follow an exit at once, unless they were lost. */
#define WAIT_FOR_TOTALS NS_PER_SECOND

struct process {
	pid_t pid;
	size_t threads, threads_ever;
	struct amount totals[]; /* of its threads that have ended */
};

/* Each array has a place for each counter. */
struct tracked {
	pid_t tid;
	struct process *process;
	GList link; /* in the order of birth */
	uint16_t cpu;
	bool announced;	   /* the events have reached its birth */
	bool on_cpu, ran;  /* `ran` is since the last reading */
	bool is_read;	   /* `latest` is still to be reported */
	ticks exited_at;   /* or 0 */
	size_t totals_due; /* READ records */
	bool *has_total;   /* by counter and CPU; NULL in a thread that was attached to */
	uint64_t switches, migrations;
	ticks opened_at, reported_at; /* the second is 0 before the first report */
	int *fds;
	struct reading *latest, *reported, *inherited;
	struct amount *totals, *since_tick;
};

struct tracker {
	const struct plan *plan;
	struct meters *meters;
	struct evtr_events *trace;
	const struct track_table *table;
	GHashTable *threads, *processes; /* by id */
	GQueue order;
};

struct tracker *
tracker_new(struct meters *meters, struct evtr_events *trace, const struct track_table *table)
{
	struct tracker *tracker = g_new(struct tracker, 1);

	*tracker = (struct tracker){ meters->plan,
				     meters,
				     trace,
				     table,
				     g_hash_table_new(NULL, NULL),
				     g_hash_table_new_full(NULL, NULL, NULL, g_free),
				     G_QUEUE_INIT };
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

static struct tracked *
add(struct tracker *tracker, pid_t pid, pid_t tid)
{
	const size_t count = tracker->plan->count;
	struct tracked *thread = g_new(struct tracked, 1);

	*thread = (struct tracked){
		.tid = tid,
		.process = process_of(tracker, pid),
		.link.data = thread,
		.cpu = CPU_NONE,
		.opened_at = perf_now(),
		.fds = g_new(int, count),
		.latest = g_new0(struct reading, 3 * count),
		.totals = g_new0(struct amount, 2 * count),
	};
	thread->reported = thread->latest + count;
	thread->inherited = thread->reported + count;
	thread->since_tick = thread->totals + count;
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
	meters_close(tracker->meters, thread->fds);
	g_free(thread->fds);
	g_free(thread->has_total);
	g_free(thread->latest);
	g_free(thread->totals);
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
	add_amount(&thread->totals[index], amount);
	add_amount(&thread->since_tick[index], amount);
	event.task = (task_id)thread->tid;
	event.count = amount.value;
	event.other_name = amount.scaled ? counter->scaled_name : counter->name;
	if (!counter->is_cpu_time)
		evtr_events_write(tracker->trace, &event);
}

/* `readings` is NULL if the kernel's counters could not be read. */
static void
report(const struct tracker *tracker, struct tracked *thread, const struct reading *readings,
       ticks time, bool last)
{
	for (size_t i = 0; i < tracker->plan->count; i++) {
		const enum counter_source source = tracker->plan->counters[i].source;
		struct reading now = { .value = source == SOURCE_SWITCHES ? thread->switches
									  : thread->migrations };

		if (source == SOURCE_KERNEL && !readings)
			continue;
		if (source == SOURCE_KERNEL)
			now = readings[i];
		/* A set whose turn has never come says nothing by its zero. */
		if (plan_takes_turns(tracker->plan, i) && !now.running)
			continue;

		const struct amount growth =
			estimate_growth(thread->reported[i], now, tracker->plan->turns, last);

		credit(tracker, thread, i, growth, time);
		thread->reported[i] = growth.known ? now : thread->reported[i];
	}
	thread->reported_at = readings ? time : thread->reported_at;
}

/* What the private counters missed is known only now, but it is dated when it happened. */
static void
report_head(const struct tracker *tracker, struct tracked *thread)
{
	for (size_t i = 0; i < tracker->plan->count; i++) {
		const struct amount head = estimate_head(thread->inherited[i], thread->latest[i]);

		if (tracker->plan->counters[i].source == SOURCE_KERNEL && head.value)
			credit(tracker, thread, i, head, thread->opened_at);
	}
}

static void
report_rest(const struct tracker *tracker, struct tracked *thread, ticks time)
{
	const bool has_totals = thread->has_total && !thread->totals_due;

	if (has_totals)
		meters_settle(tracker->meters, thread->inherited);
	if (has_totals && !thread->reported_at) {
		report(tracker, thread, thread->inherited, time, true);
		return;
	}

	const bool is_read = meters_read(tracker->meters, thread->fds, thread->latest);

	if (has_totals && is_read)
		report_head(tracker, thread);
	report(tracker, thread, is_read ? thread->latest : NULL, time, true);
}

static void
finish(struct tracker *tracker, struct tracked *thread, ticks time)
{
	struct process *process = thread->process;

	report_rest(tracker, thread, time);
	for (size_t i = 0; i < tracker->plan->count; i++)
		add_amount(&process->totals[i], thread->totals[i]);
	if (!thread->exited_at || process->threads_ever > 1)
		add_row(tracker, thread,
			(struct track_row){ time,
					    .event = thread->exited_at ? "thread_exit" : "detach",
					    .amounts = thread->totals });
	if (thread->exited_at && process->threads == 1)
		add_row(tracker, thread,
			(struct track_row){ time, .event = "exit", .amounts = process->totals });
	drop(tracker, thread);
}

bool
tracker_attach(struct tracker *tracker, pid_t pid, pid_t tid, bool at_exec, GError **err)
{
	struct tracked *thread = add(tracker, pid, tid);

	thread->announced = thread->on_cpu = true;
	return meters_attach(tracker->meters, tid, at_exec, thread->fds, err);
}

void
tracker_meet(struct tracker *tracker, pid_t pid, pid_t tid)
{
	if (find(tracker, (task_id)tid))
		return;

	struct tracked *thread = add(tracker, pid, tid);

	meters_open(tracker->meters, tid, thread->fds);
	thread->totals_due = tracker->meters->totals_per_thread;
	thread->has_total = g_new0(bool, tracker->plan->count * tracker->meters->cpus);
}

static void
hear_fork(struct tracker *tracker, const struct event *event)
{
	struct tracked *child = find(tracker, event->other);

	if (child && child->exited_at) /* an earlier life, whose totals were lost */
		finish(tracker, g_steal_pointer(&child), event->time);
	if (!child && !find(tracker, event->task))
		return;
	tracker_meet(tracker, event->other_pid, (pid_t)event->other);
	child = find(tracker, event->other);
	child->announced = true;

	g_autofree char *remark = g_strdup_printf("from %d", (pid_t)event->task);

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
			finish(tracker, first, event->time);
		g_hash_table_remove(tracker->threads, GINT_TO_POINTER(thread->tid));
		thread->tid = (pid_t)event->task;
		g_hash_table_insert(tracker->threads, GINT_TO_POINTER(thread->tid), thread);
	}
	thread->cpu = event->cpu;
	add_row(tracker, thread,
		(struct track_row){ event->time, .event = "exec",
				    .remark = g_quark_to_string(event->other_name) });
}

static void
hear_exit(struct tracker *tracker, const struct event *event)
{
	struct tracked *thread = find(tracker, event->other);

	if (!thread)
		return;
	thread->exited_at = event->time;
	if (!thread->totals_due)
		finish(tracker, thread, event->time);
}

static void
hear_departure(struct tracked *thread)
{
	if (thread) {
		thread->switches++;
		thread->on_cpu = false;
		thread->ran = true;
	}
}

static void
hear_arrival(const struct tracker *tracker, struct tracked *thread, const struct event *event)
{
	if (!thread)
		return;
	/* A count is taken to have grown since the one before it, so a long sleep ends with a 0. */
	if (!thread->ran && !thread->is_read && thread->reported_at &&
	    event->time > thread->reported_at + 2 * READING_PERIOD)
		for (size_t i = 0; i < tracker->plan->count; i++)
			credit(tracker, thread, i,
			       (struct amount){ .known = thread->totals[i].known }, event->time);
	thread->migrations += thread->cpu != event->cpu && thread->cpu != CPU_NONE;
	thread->cpu = event->cpu;
	thread->on_cpu = thread->ran = thread->announced = true;
}

void
tracker_hear(struct tracker *tracker, const struct event *event)
{
	if (event->kind == EVENT_SWITCH || event->kind == EVENT_SWITCH_OUT)
		hear_departure(find(tracker, event->task));
	if (event->kind == EVENT_SWITCH || event->kind == EVENT_SWITCH_IN)
		hear_arrival(
			tracker,
			find(tracker, event->kind == EVENT_SWITCH ? event->other : event->task),
			event);
	else if (event->kind == EVENT_STATE && find(tracker, event->other))
		find(tracker, event->other)->on_cpu = false;
	else if (event->kind == EVENT_FORK)
		hear_fork(tracker, event);
	else if (event->kind == EVENT_EXEC)
		hear_exec(tracker, event);
	else if (event->kind == EVENT_EXIT || event->kind == EVENT_GONE)
		hear_exit(tracker, event);
	else if (event->kind == EVENT_LOST)
		add_row(tracker, NULL, (struct track_row){ event->time, .event = "lost" });
}

void
tracker_take_total(struct tracker *tracker, const struct total_ring *source,
		   const struct perf_record *record)
{
	struct cursor body = record->body;

	cursor_u32(&body); /* the process */

	struct tracked *thread = find(tracker, cursor_u32(&body));
	const size_t place = source->counter * tracker->meters->cpus + source->cpu;

	if (!thread || !thread->has_total || thread->has_total[place])
		return;
	meters_add_total(&thread->inherited[source->counter], body);
	thread->has_total[place] = true;
	thread->totals_due--;
	/* Only a thread that exits has totals, even if the record of its exit was lost. */
	if (!thread->totals_due) {
		thread->exited_at = record->time;
		finish(tracker, thread, record->time);
	}
}

void
tracker_read(struct tracker *tracker)
{
	const bool has_turns = tracker->plan->turns > 1;

	if (has_turns)
		meters_next_turn(tracker->meters);
	for (const GList *link = tracker->order.head; link; link = link->next) {
		struct tracked *thread = link->data;

		if (has_turns)
			meters_follow_turn(tracker->meters, thread->fds);
		thread->is_read = thread->announced &&
				  (thread->on_cpu || thread->ran || !thread->reported_at) &&
				  meters_read(tracker->meters, thread->fds, thread->latest);
		thread->ran &= !thread->is_read;
	}
}

static void
add_tick(const struct tracker *tracker, struct tracked *thread, ticks time)
{
	add_row(tracker, thread,
		(struct track_row){ time, .event = "tick", .amounts = thread->since_tick });
	/* One that does not run is not read, and has counted nothing. */
	for (size_t i = 0; i < tracker->plan->count; i++)
		thread->since_tick[i] = (struct amount){ .known = thread->totals[i].known };
}

void
tracker_report(struct tracker *tracker, ticks time, bool tick)
{
	for (const GList *link = tracker->order.head; link;) {
		struct tracked *thread = link->data;

		link = link->next;
		if (thread->is_read || (tick && thread->ran))
			report(tracker, thread, thread->is_read ? thread->latest : NULL, time,
			       false);
		thread->is_read = false;
		if (tick && thread->announced && !thread->exited_at)
			add_tick(tracker, thread, time);
		if (thread->exited_at && time > thread->exited_at + WAIT_FOR_TOTALS)
			finish(tracker, thread, time);
	}
}

void
tracker_finish(struct tracker *tracker, ticks time)
{
	while (tracker->order.head) {
		struct tracked *thread = tracker->order.head->data;

		if (thread->announced)
			finish(tracker, thread, time);
		else
			drop(tracker, thread);
	}
}
