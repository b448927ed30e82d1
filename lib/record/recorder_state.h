/* The state of the recorder, which recorder.c, attach.c and sources.c share. */
#pragma once

#include <sys/utsname.h>

#include "lib/base/merge.h"
#include "lib/evtr/event_writer.h"
#include "lib/record/counter_tracker.h"
#include "lib/record/destination.h"
#include "lib/record/markers.h"
#include "lib/record/recorder.h"
#include "lib/record/ring_decoder.h"
#include "lib/record/thread_settings.h"

struct recorder {
	const struct record_request *request;
	struct target *target;
	struct record_result *result;
	struct utsname system;
	struct destination *trace_file, *table_file;
	struct trace_info info;
	struct evtr_events *trace; /* events go to this, or else to `flight` */
	struct flight *flight;
	struct tracepoints *tracepoints;
	struct ring_decoder *decoder;
	struct cpu_rings rings;
	struct cpu_events *cpu_events;
	GArray *sources; /* of struct ring_source */
	struct merge merge;
	GArray *watched; /* of struct pollfd */
	bool needs_switch[MAX_CPUS];
	ticks start, next_flush;

	struct thread_settings *settings;
	struct symbols *kallsyms; /* may be NULL, as may the next two */
	struct callchains *callchains;
	struct markers *markers;
	ticks drained_until;

	struct tracker *tracker; /* NULL without counters */
	struct counters counters;
	struct cpu_rings forks; /* wakes us at each fork, if counters must be opened at once */
	struct track_table table;
	ticks next_reading, next_tick;
	ticks read_at; /* of the reading that is still to be reported, or 0 */
	unsigned ticks_done;
};

/* Opens the events for the target, on rings that are already mapped. */
bool recorder_attach(struct recorder *recorder, GError **err);

/* Makes each ring a source of the merge, and watches it. */
void sources_open(struct recorder *recorder);
/* Handles the records up to this time, in time order. */
void sources_drain(struct recorder *recorder, ticks until);
/* Drains the rings for the last time, and reports those that ended full. */
void sources_finish(struct recorder *recorder, ticks end);
/* Sends an event to the trace alone. */
void recorder_write(void *self, const struct event *event);
/* Sends an event to the trace and to the counter tracker. */
void recorder_emit(void *self, const struct event *event);
