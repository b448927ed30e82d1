/*
 * Sets up what is recorded beside the scheduler's events: settings, markers, system calls and
 * stacks.
 */
#include "lib/base/error.h"
#include "lib/record/recorder_state.h"
#include "lib/trace/batch.h"

static bool
check_request(const struct recorder *recorder, GError **err)
{
	const struct record_request *request = recorder->request;
	const struct perf_event_attr stacks = perf_attr_switch_stacks(perf_attr_dummy());

	if (request->syscalls && !recorder->tracepoints)
		return fail(err, "--syscalls needs root, outside any container, and tracefs "
				 "mounted at /sys/kernel/tracing");
	if (request->syscalls && !tracepoints_have(recorder->tracepoints, EVENT_SYSCALL_ENTRY))
		return fail(
			err,
			"--syscalls needs the raw_syscalls tracepoints, which this kernel lacks");
	return !request->stacks || recorder->tracepoints || perf_try(&stacks) == 0 ||
	       fail(err, "-g needs root, CAP_PERFMON or kernel.perf_event_paranoid=1, as a switch "
			 "happens in the kernel");
}

bool
extras_open(struct recorder *recorder, uint32_t cpus, GError **err)
{
	struct record_result *result = recorder->result;
	g_autoptr(GError) no_markers = NULL;

	if (!check_request(recorder, err))
		return false;
	recorder->settings = thread_settings_new(&(struct thread_settings_options){
		recorder->tracepoints, recorder_emit, recorder });
	if (recorder->tracepoints || recorder->request->stacks) {
		recorder->kallsyms = machine_kernel_symbols();
		result->lacks_kallsyms = !recorder->kallsyms;
	}
	if (recorder->request->stacks)
		recorder->callchains =
			callchains_new(&(struct trace_info){ .host = recorder->system.nodename,
							     .kernel = recorder->system.release },
				       recorder->kallsyms);
	if (!recorder->tracepoints)
		return true;
	tracepoints_use_symbols(recorder->tracepoints, recorder->kallsyms);
	result->lacking = tracepoints_lacking(recorder->tracepoints);
	if (!(recorder->markers = markers_open(cpus, &no_markers)))
		result->no_markers = text_intern(no_markers->message);
	return true;
}

void
extras_add_thread(struct recorder *recorder, const struct proc_thread *thread)
{
	thread_settings_add(recorder->settings, thread->pid, thread->tid);
	if (recorder->callchains)
		callchains_add_process(recorder->callchains, thread->pid);
}

void
extras_tell_frequencies(struct recorder *recorder)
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

void
extras_clear(struct recorder *recorder)
{
	if (recorder->markers && markers_were_taken_over(recorder->markers))
		recorder->result->no_markers =
			"another tracer took ftrace's buffer part of the way through";
	g_clear_pointer(&recorder->markers, markers_close);
	g_clear_pointer(&recorder->callchains, callchains_free);
	g_clear_pointer(&recorder->kallsyms, symbols_free);
	g_clear_pointer(&recorder->settings, thread_settings_free);
}
