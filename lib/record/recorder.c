/*
 * Each ring is in time order, and a record is visible within microseconds of its time. So whatever
 * is older than SETTLING_TIME is there to be merged, straight out of the rings, and the rest waits
 * for the next round. Counters are read in the present, and reported when the merge reaches it.
 */
#include "lib/record/recorder.h"

#include <sys/resource.h>

#include "lib/base/error.h"
#include "lib/record/recorder_state.h"
#include "lib/symbols/kernel_image.h"

#define SETTLING_TIME (NS_PER_SECOND / 1000)
/* What a recorder that is killed can lose. */
#define FLUSH_PERIOD (NS_PER_SECOND / 10)
#define RING_SIZE (512 * 1024)
#define RING_SIZE_WITH_TRACEPOINTS (2 * 1024 * 1024)
#define FORK_RING_SIZE (32 * 1024)
/* Reading the counters may take one part in this many of a CPU. */
#define READING_SHARE 20

static void
open_forked_threads(struct recorder *recorder)
{
	for (size_t cpu = 0; cpu < recorder->forks.count; cpu++) {
		struct ring *ring = &recorder->forks.rings[cpu];

		for (ring_refresh(ring); ring_peek(ring); ring_pop(ring)) {
			const struct perf_task task = perf_task_of(&ring->next);

			if (ring->next.type == PERF_RECORD_FORK)
				tracker_add_thread(recorder->tracker, task.pid, task.tid);
		}
		ring_refresh(ring);
	}
}

static bool
flush(struct recorder *recorder, GError **err)
{
	GString *lines = recorder->table.text;
	const bool written = (!recorder->trace || evtr_events_flush(recorder->trace, err)) &&
			     (!lines->len ||
			      destination_write(recorder->table_file, lines->str, lines->len, err));

	g_string_truncate(lines, 0);
	recorder->next_flush = perf_now() + FLUSH_PERIOD;
	return written;
}

static bool
open_files(struct recorder *recorder, uint32_t cpus, GError **err)
{
	const struct record_request *request = recorder->request;

	recorder->info = (struct trace_info){ .hz = NS_PER_SECOND,
					      .cpus = cpus,
					      .host = recorder->system.nodename,
					      .kernel = recorder->system.release,
					      .machine = recorder->system.machine };
	if (request->flight.length)
		recorder->flight = flight_new(&request->flight, &recorder->info, request->path,
					      perf_now(), machine_thread_is_gone, err);
	else if ((recorder->trace_file = destination_open(request->path, err)))
		recorder->trace =
			evtr_events_new(&recorder->info, destination_write, recorder->trace_file);
	return (recorder->flight || recorder->trace) &&
	       (!request->has_table ||
		(recorder->table_file = destination_open(request->table_path, err))) &&
	       flush(recorder, err);
}

/* The command has been forked by now, and keeps the limit that it was given. */
static void
allow_more_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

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

/* Opens what tells the threads' settings, names functions and reads markers. */
static void
open_beside_rings(struct recorder *recorder, uint32_t cpus)
{
	struct record_result *result = recorder->result;
	g_autoptr(GError) no_markers = NULL;

	recorder->settings = thread_settings_new(&(struct thread_settings_options){
		recorder->tracepoints, recorder_emit, recorder });
	if (recorder->tracepoints || recorder->request->stacks) {
		recorder->kallsyms = running_kernel_symbols();
		result->lacks_kallsyms = !recorder->kallsyms;
	}
	if (recorder->request->stacks)
		recorder->callchains =
			callchains_new(&(struct trace_info){ .host = recorder->system.nodename,
							     .kernel = recorder->system.release },
				       recorder->kallsyms);
	if (!recorder->tracepoints)
		return;
	tracepoints_use_symbols(recorder->tracepoints, recorder->kallsyms);
	result->lacking = tracepoints_lacking(recorder->tracepoints);
	if (!(recorder->markers = markers_open(cpus, &no_markers)))
		result->no_markers = text_intern(no_markers->message);
}

static bool
open_sources(struct recorder *recorder, uint32_t cpus, GError **err)
{
	const struct record_request *request = recorder->request;

	if (machine_ids_are_global() && !request->switches_only)
		recorder->tracepoints = tracepoints_find(recorder->system.release, request->stacks);
	if (request->whole_machine && !machine_ids_are_global())
		return fail(err,
			    "-a cannot tell the machine's threads apart from inside a container");
	if (!recorder->tracepoints &&
	    !triggers_do_without_tracepoints(&request->flight.triggers, err))
		return false;
	recorder->result->has_wakeups = recorder->tracepoints;
	if (!check_request(recorder, err))
		return false;
	open_beside_rings(recorder, cpus);
	recorder->decoder = ring_decoder_new(
		&(struct ring_decoder_options){ cpus, request->whole_machine, recorder->tracepoints,
						recorder->callchains, recorder_emit, recorder });
	if (!counters_init(&recorder->counters, &request->counter_list, cpus, err))
		return false;
	if (request->counter_list.count) {
		recorder->tracker = tracker_new(&recorder->counters, recorder_write, recorder,
						request->has_table ? &recorder->table : NULL);
		if (counter_list_opens_at_fork(&request->counter_list) &&
		    !cpu_rings_open(&recorder->forks, cpus, FORK_RING_SIZE, true, err))
			return false;
	}

	const size_t usual =
		recorder->tracepoints || request->stacks ? RING_SIZE_WITH_TRACEPOINTS : RING_SIZE;

	if (!cpu_rings_open(&recorder->rings, cpus, request->ring_size ? request->ring_size : usual,
			    false, err))
		return false;
	recorder->cpu_events = cpu_events_new(&recorder->rings, request->whole_machine);
	return true;
}

/* Opens everything and starts the target. The files get their names only once it runs. */
static bool
start(struct recorder *recorder, GError **err)
{
	const struct record_request *request = recorder->request;
	const uint32_t cpus = machine_cpus();

	uname(&recorder->system);
	allow_more_descriptors();
	if (!open_files(recorder, cpus, err) || !open_sources(recorder, cpus, err) ||
	    !recorder_attach(recorder, err))
		return false;
	recorder->table.start = perf_now();
	if (!target_start(recorder->target, err) ||
	    (recorder->trace_file && !destination_publish(recorder->trace_file, err)) ||
	    (recorder->table_file && !destination_publish(recorder->table_file, err)))
		return false;
	if (request->has_heading)
		track_table_heading(&recorder->table);
	recorder->next_reading = recorder->table.start + COUNTER_READ_PERIOD;
	recorder->next_tick =
		request->tick_period ? recorder->table.start + request->tick_period : TICKS_MAX;
	sources_open(recorder);
	target_watch(recorder->target, recorder->watched);
	cpu_rings_watch(&recorder->forks, recorder->watched);
	return true;
}

static void
read_counters(struct recorder *recorder)
{
	const ticks before = perf_now();

	tracker_read(recorder->tracker);
	recorder->read_at = before;
	recorder->next_reading =
		before +
		MAX(COUNTER_READ_PERIOD, MIN((perf_now() - before) * READING_SHARE, NS_PER_SECOND));
}

static void
report_counters(struct recorder *recorder)
{
	const ticks period = recorder->request->tick_period;
	const bool tick = recorder->read_at >= recorder->next_tick;

	sources_drain(recorder, recorder->read_at);
	tracker_report(recorder->tracker, recorder->read_at, tick);
	if (tick) {
		recorder->next_tick +=
			((recorder->read_at - recorder->next_tick) / period + 1) * period;
		recorder->ticks_done++;
		recorder->next_flush = 0;
	}
	recorder->read_at = 0;
}

/* Returns when the counters must next be read or reported. */
static ticks
counters_due(const struct recorder *recorder)
{
	if (!recorder->tracker)
		return TICKS_MAX;
	return recorder->read_at ? recorder->read_at + SETTLING_TIME
				 : MIN(recorder->next_reading, recorder->next_tick);
}

static bool
has_enough(const struct recorder *recorder)
{
	return (recorder->flight && flight_is_over(recorder->flight)) ||
	       (recorder->request->tick_limit &&
		recorder->ticks_done >= recorder->request->tick_limit);
}

static void
catch_up(struct recorder *recorder)
{
	const ticks now = perf_now();

	open_forked_threads(recorder);
	recorder->result->missed_cpu |= cpu_events_check(recorder->cpu_events);
	if (recorder->read_at && now >= counters_due(recorder))
		report_counters(recorder);
	sources_drain(recorder, now - SETTLING_TIME);
	thread_settings_refresh(recorder->settings, recorder->drained_until);
	if (!recorder->read_at && now >= counters_due(recorder))
		read_counters(recorder);
}

static void
wait_for_work(const struct recorder *recorder)
{
	const ticks now = perf_now();
	const ticks due = MIN(recorder->next_flush, counters_due(recorder));
	const ticks length = due - MIN(due, now);

	ppoll(&g_array_index(recorder->watched, struct pollfd, 0), recorder->watched->len,
	      &(struct timespec){ (time_t)(length / NS_PER_SECOND),
				  (long)(length % NS_PER_SECOND) },
	      NULL);
}

/* Returns the flight recorder, which has been told of any SIGUSR1; or NULL. */
static struct flight *
signalled_flight(const struct recorder *recorder)
{
	if (!recorder->flight)
		return NULL;
	target_check(recorder->target);
	if (recorder->target->asks_for_capture)
		flight_ask(recorder->flight, perf_now());
	recorder->target->asks_for_capture = false;
	return recorder->flight;
}

static bool
run(struct recorder *recorder, GError **err)
{
	/* Without a forced switch, a thread that is already running might never be seen. */
	for (unsigned cpu = 0; cpu < recorder->rings.count; cpu++) {
		if (recorder->needs_switch[cpu]) {
			machine_force_switch(cpu);
			catch_up(recorder);
		}
	}
	while (!target_check(recorder->target) && !has_enough(recorder)) {
		wait_for_work(recorder);
		catch_up(recorder);
		if (signalled_flight(recorder) &&
		    !flight_advance(recorder->flight, recorder->drained_until, err))
			return false;
		if (perf_now() >= recorder->next_flush && !flush(recorder, err))
			return false;
	}
	return true;
}

static bool
finish(struct recorder *recorder, GError **err)
{
	recorder->result->missed_cpu |= cpu_events_check(recorder->cpu_events);

	const ticks end = perf_now();

	open_forked_threads(recorder);
	sources_finish(recorder, end);
	if (recorder->tracker)
		tracker_finish(recorder->tracker, end);
	if (signalled_flight(recorder))
		return flush(recorder, err) && flight_finish(recorder->flight, end, err);
	/* What still runs has run until now, and not only until the last switch. */
	if (ring_decoder_has_threads(recorder->decoder))
		evtr_events_end(recorder->trace, end);
	return flush(recorder, err);
}

static void
clear(struct recorder *recorder)
{
	g_clear_pointer(&recorder->cpu_events, cpu_events_free);
	cpu_rings_clear(&recorder->rings);
	cpu_rings_clear(&recorder->forks);
	g_clear_pointer(&recorder->tracker, tracker_free);
	counters_clear(&recorder->counters);
	g_clear_pointer(&recorder->decoder, ring_decoder_free);
	g_clear_pointer(&recorder->tracepoints, tracepoints_free);
	if (recorder->markers && markers_were_taken_over(recorder->markers))
		recorder->result->no_markers =
			"another tracer took ftrace's buffer part of the way through";
	g_clear_pointer(&recorder->markers, markers_close);
	g_clear_pointer(&recorder->callchains, callchains_free);
	g_clear_pointer(&recorder->kallsyms, symbols_free);
	g_clear_pointer(&recorder->settings, thread_settings_free);
	g_clear_pointer(&recorder->flight, flight_free);
	g_clear_pointer(&recorder->trace, evtr_events_free);
	g_clear_pointer(&recorder->trace_file, destination_free);
	g_clear_pointer(&recorder->table_file, destination_free);
	merge_clear(&recorder->merge);
	g_clear_pointer(&recorder->sources, g_array_unref);
	g_array_unref(recorder->watched);
	g_string_free(recorder->table.text, TRUE);
}

bool
record(const struct record_request *request, struct target *target, struct record_result *result,
       GError **err)
{
	struct recorder recorder = {
		.request = request,
		.target = target,
		.result = result,
		.watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
		.table = { .list = &request->counter_list, .text = g_string_new(NULL) },
	};
	const bool done = start(&recorder, err) && run(&recorder, err) && finish(&recorder, err);

	clear(&recorder);
	return done;
}
