/* Attaches perf events to the threads or CPUs that are to be recorded. */
#include "lib/base/error.h"
#include "lib/record/recorder_state.h"
#include "lib/trace/batch.h"

/* Threads may be born while we attach to the others. */
#define ATTACH_ROUNDS 4

/* Returns an event for this thread and its descendants, or for all threads. */
static struct perf_event_attr
attr_for(const struct recorder *recorder, pid_t tid)
{
	struct perf_event_attr attr = perf_attr_dummy();

	attr.inherit = tid != ALL_THREADS;
	attr.disabled = attr.enable_on_exec = attr.inherit && recorder->target->program;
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
attach_tracepoints(struct recorder *recorder, enum tracepoint_group group, pid_t tid, GError **err)
{
	const struct perf_event_attr how = attr_for(recorder, tid);
	g_autoptr(GArray) attrs = tracepoints_attrs(recorder->tracepoints, group, &how);

	for (guint i = 0; i < attrs->len; i++)
		if (!attach_event(recorder, &g_array_index(attrs, struct perf_event_attr, i), tid,
				  err))
			return false;
	return true;
}

static bool
attach_scheduler(struct recorder *recorder, pid_t tid, GError **err)
{
	const struct perf_event_attr how = attr_for(recorder, tid);
	struct perf_event_attr attr = how;

	attr.task = attr.comm = attr.comm_exec = true;
	attr.mmap = attr.mmap2 = recorder->request->stacks;
	attr.context_switch = !(tid == ALL_THREADS && recorder->tracepoints);
	if (!attach_event(recorder, &attr, tid, err))
		return false;
	if (recorder->tracepoints)
		return attach_tracepoints(recorder, GROUP_SWITCH, tid, err) &&
		       (!recorder->request->syscalls ||
			attach_tracepoints(recorder, GROUP_SYSCALLS, tid, err));
	attr = perf_attr_switch_stacks(how);
	return !recorder->request->stacks || attach_event(recorder, &attr, tid, err);
}

/* A thread found late has probably inherited the samples, and must not be sampled twice. */
static bool
attach_counters(struct recorder *recorder, pid_t tid, bool is_late, GError **err)
{
	struct perf_event_attr attr = attr_for(recorder, tid);

	attr.task = true;
	return !recorder->tracker ||
	       (cpu_rings_attach(&recorder->forks, &attr, tid, err) &&
		(is_late || counters_attach(&recorder->counters, tid, attr.enable_on_exec, err)) &&
		tracker_attach(recorder->tracker, recorder->target->pid, tid, attr.enable_on_exec,
			       err));
}

static void
add_existing_thread(struct recorder *recorder, const struct proc_thread *thread)
{
	ring_decoder_add_thread(recorder->decoder, thread, recorder->start, perf_now());
	/* A command has no name yet, and is told of at its exec. */
	if (thread->name)
		thread_settings_tell(recorder->settings, thread->tid, recorder->start);
	if (thread->state == PREV_PREEMPTED && thread->cpu < recorder->rings.count)
		recorder->needs_switch[thread->cpu] = true;
}

static void
read_settings_and_maps(struct recorder *recorder, const struct proc_thread *thread)
{
	thread_settings_add(recorder->settings, thread->pid, thread->tid);
	if (recorder->callchains)
		callchains_add_process(recorder->callchains, thread->pid);
}

static void
emit_frequencies(struct recorder *recorder)
{
	if (!recorder->tracepoints || !tracepoints_have(recorder->tracepoints, EVENT_CPU_FREQUENCY))
		return;
	for (unsigned cpu = 0; cpu < recorder->rings.count; cpu++) {
		struct event event = event_at(NULL, EVENT_CPU_FREQUENCY, recorder->start, CPU_NONE);

		event.power.cpu = cpu;
		event.power.state = machine_frequency(cpu);
		if (event.power.state > 0)
			recorder_emit(recorder, &event);
	}
}

static bool
attach_machine(struct recorder *recorder, GError **err)
{
	g_autoptr(GArray) threads = machine_threads(0);

	for (size_t i = 0; i < threads->len; i++)
		read_settings_and_maps(recorder, &g_array_index(threads, struct proc_thread, i));
	if (!attach_scheduler(recorder, ALL_THREADS, err) ||
	    !cpu_events_open(recorder->cpu_events, &recorder->start, err))
		return false;
	for (size_t i = 0; i < threads->len; i++)
		add_existing_thread(recorder, &g_array_index(threads, struct proc_thread, i));
	for (size_t cpu = 0; cpu < recorder->rings.count; cpu++)
		recorder->needs_switch[cpu] = true;
	return true;
}

static bool
attach_thread(struct recorder *recorder, const struct proc_thread *thread, bool is_late,
	      GError **err)
{
	const bool chosen = !recorder->request->whole_machine;

	if ((chosen && !attach_scheduler(recorder, thread->tid, err)) ||
	    !attach_counters(recorder, thread->tid, is_late, err))
		return false;
	if (chosen) {
		read_settings_and_maps(recorder, thread);
		add_existing_thread(recorder, thread);
	}
	return true;
}

static bool
attach_process(struct recorder *recorder, GError **err)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
	bool found = true;

	for (unsigned round = 0; found && round < ATTACH_ROUNDS; round++) {
		g_autoptr(GArray) threads = machine_threads(recorder->target->pid);

		found = false;
		for (size_t i = 0; i < threads->len; i++) {
			struct proc_thread thread = g_array_index(threads, struct proc_thread, i);

			if (!g_hash_table_add(done, GINT_TO_POINTER(thread.tid)))
				continue;
			found = true;
			/* A thread found in a later round did not exist at the start. */
			if (round > 0 && thread.state != PREV_PREEMPTED)
				thread.state = PREV_UNKNOWN;
			if (!attach_thread(recorder, &thread, round > 0, err))
				return false;
		}
	}
	return g_hash_table_size(done) || fail(err, "process %d has exited", recorder->target->pid);
}

bool
recorder_attach(struct recorder *recorder, GError **err)
{
	const struct target *target = recorder->target;
	const struct proc_thread command = { .tid = target->pid, .pid = target->pid };

	/* These come first, so that no thread is recorded without its wake-ups. */
	if (recorder->tracepoints &&
	    (!attach_tracepoints(recorder, GROUP_WAKEUPS, ALL_THREADS, err) ||
	     !attach_tracepoints(recorder, GROUP_OPTIONAL, ALL_THREADS, err)))
		return false;
	if (recorder->request->whole_machine
		    ? !attach_machine(recorder, err)
		    : !cpu_events_open(recorder->cpu_events, &recorder->start, err))
		return false;
	emit_frequencies(recorder);
	if (target->program)
		return attach_thread(recorder, &command, false, err);
	return !target->pid || attach_process(recorder, err);
}
