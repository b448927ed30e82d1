/* Which threads the kernel is asked to report on. */
#include "lib/base/error.h"
#include "lib/record/session.h"

/* Threads may be born while we attach to the others. */
#define ATTACH_ROUNDS 4

/* An event for this thread and its descendants, or for all threads. */
static struct perf_event_attr
attr_for(const struct recorder *recorder, pid_t tid)
{
	struct perf_event_attr attr = perf_attr_dummy();

	attr.inherit = tid != ALL_THREADS;
	attr.disabled = attr.enable_on_exec = attr.inherit && recorder->subject->program;
	return attr;
}

static bool
attach_event(struct recorder *recorder, const struct perf_event_attr *attr, pid_t tid, GError **err)
{
	if (tid != ALL_THREADS)
		return cpu_rings_attach(&recorder->rings, attr, tid, err);
	cpu_events_add(recorder->cpu_events, attr);
	return true;
}

static bool
attach_scheduler(struct recorder *recorder, pid_t tid, GError **err)
{
	const struct perf_event_attr how = attr_for(recorder, tid);
	struct perf_event_attr attr = how;

	attr.task = attr.comm = attr.comm_exec = true;
	attr.context_switch = !(tid == ALL_THREADS && recorder->tracepoints);
	if (!attach_event(recorder, &attr, tid, err))
		return false;
	if (!recorder->tracepoints)
		return true;
	attr = tracepoints_switch(recorder->tracepoints, &how);
	return attach_event(recorder, &attr, tid, err);
}

/* A latecomer has probably inherited the samples, and must not be sampled twice over. */
static bool
attach_counters(struct recorder *recorder, pid_t tid, bool is_late, GError **err)
{
	struct perf_event_attr attr = attr_for(recorder, tid);

	attr.task = true;
	return !recorder->tracker ||
	       (cpu_rings_attach(&recorder->births, &attr, tid, err) &&
		(is_late || meters_attach(&recorder->meters, tid, attr.enable_on_exec, err)) &&
		tracker_attach(recorder->tracker, recorder->subject->pid, tid, attr.enable_on_exec,
			       err));
}

static void
introduce(struct recorder *recorder, const struct living_thread *thread)
{
	translator_introduce(recorder->translator, thread, recorder->start, perf_now());
	if (thread->state == PREV_PREEMPTED && thread->cpu < recorder->rings.count)
		recorder->to_visit[thread->cpu] = true;
}

static bool
attach_machine(struct recorder *recorder, GError **err)
{
	g_autoptr(GArray) threads = machine_threads(0);

	recorder->start = perf_now();
	if (!attach_scheduler(recorder, ALL_THREADS, err) ||
	    !cpu_events_open(recorder->cpu_events, recorder->start, err))
		return false;
	for (size_t i = 0; i < threads->len; i++)
		introduce(recorder, &g_array_index(threads, struct living_thread, i));
	for (size_t cpu = 0; cpu < recorder->rings.count; cpu++)
		recorder->to_visit[cpu] = true;
	return true;
}

static bool
attach_thread(struct recorder *recorder, const struct living_thread *thread, bool is_late,
	      GError **err)
{
	const bool chosen = !recorder->request->whole_machine;

	if ((chosen && !attach_scheduler(recorder, thread->tid, err)) ||
	    !attach_counters(recorder, thread->tid, is_late, err))
		return false;
	if (chosen)
		introduce(recorder, thread);
	return true;
}

static bool
attach_process(struct recorder *recorder, GError **err)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	bool found = true;

	for (unsigned round = 0; found && round < ATTACH_ROUNDS; round++) {
		g_autoptr(GArray) threads = machine_threads(recorder->subject->pid);

		found = false;
		for (size_t i = 0; i < threads->len; i++) {
			struct living_thread thread =
				g_array_index(threads, struct living_thread, i);

			if (!g_hash_table_add(done, GINT_TO_POINTER(thread.tid)))
				continue;
			found = true;
			/* A latecomer was not yet there at the start. */
			thread.state = round && thread.state != PREV_PREEMPTED ? PREV_UNKNOWN
									       : thread.state;
			if (!attach_thread(recorder, &thread, round > 0, err))
				return false;
		}
	}
	return g_hash_table_size(done) ||
	       fail(err, "process %d has exited", recorder->subject->pid);
}

bool
recorder_attach(struct recorder *recorder, GError **err)
{
	const struct subject *subject = recorder->subject;
	const struct living_thread command = { .tid = subject->pid, .pid = subject->pid };

	recorder->start = perf_now();
	/* These come first, so that no thread is recorded without its wake-ups. */
	if (recorder->tracepoints)
		tracepoints_add_wakeups(recorder->tracepoints, recorder->cpu_events);
	if (recorder->request->whole_machine
		    ? !attach_machine(recorder, err)
		    : !cpu_events_open(recorder->cpu_events, recorder->start, err))
		return false;
	if (subject->program)
		return attach_thread(recorder, &command, false, err);
	return !subject->pid || attach_process(recorder, err);
}
