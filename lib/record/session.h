/* What the parts of the recorder share. */
#pragma once

#include <sys/utsname.h>

#include "lib/base/merge.h"
#include "lib/record/destination.h"
#include "lib/record/recorder.h"
#include "lib/record/tracker.h"
#include "lib/record/translator.h"

struct recorder {
	const struct record_request *request;
	struct subject *subject;
	struct record_result *result;
	struct utsname system;
	struct destination *trace_file, *table_file;
	struct evtr_events *trace;
	struct tracepoints *tracepoints;
	struct translator *translator;
	struct cpu_rings rings;
	struct cpu_events *cpu_events;
	GArray *sources; /* of struct source */
	struct merge merge;
	GArray *watched; /* of struct pollfd */
	bool to_visit[MAX_CPUS];
	ticks start, next_flush;

	struct tracker *tracker; /* NULL without counters */
	struct meters meters;
	struct cpu_rings births; /* wakes us at each, if the plan is urgent */
	struct track_table table;
	ticks next_reading, next_tick;
	ticks read_at; /* of the reading that is still to be reported, or 0 */
	unsigned ticks_done;
};

/* Opens the events of what is to be recorded, on rings that are there already. */
bool recorder_attach(struct recorder *recorder, GError **err);

/* Makes each ring a source of the merge, and watches it. */
void sources_open(struct recorder *recorder);
/* Takes the records up to this time, in order. */
void sources_drain(struct recorder *recorder, ticks until);
/* The same for the last time. */
void sources_finish(struct recorder *recorder, ticks end);
/* Where each event goes: to the trace, and to the counters. */
void recorder_emit(void *self, const struct event *event);
