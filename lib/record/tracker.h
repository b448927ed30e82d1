/* Each thread's counters through its life, as events for the trace and lines for the table. */
#pragma once

#include "lib/evtr/event_writer.h"
#include "lib/record/meters.h"
#include "lib/record/track_table.h"

/* The least time between readings. */
#define READING_PERIOD (NS_PER_SECOND / 100)

struct tracker;

/* `table` may be NULL. */
struct tracker *tracker_new(struct meters *meters, struct evtr_events *trace,
			    const struct track_table *table);
void tracker_free(struct tracker *tracker);

/* A thread that is there from the start. */
bool tracker_attach(struct tracker *tracker, pid_t pid, pid_t tid, bool at_exec, GError **err);
/* Word of a birth, perhaps ahead of its turn among the events. */
void tracker_meet(struct tracker *tracker, pid_t pid, pid_t tid);

/* These two come in time order. */
void tracker_hear(struct tracker *tracker, const struct event *event);
void tracker_take_sample(struct tracker *tracker, size_t counter, const struct perf_record *sample);
/* Whether samples that were lost from this time on may have been all that told of a thread. */
bool tracker_needed_samples(const struct tracker *tracker, ticks since);

/* Reads the counters now, to be reported once the events have caught up with that time. */
void tracker_read(struct tracker *tracker);
void tracker_report(struct tracker *tracker, ticks time, bool tick);
/* Reports what is left of the threads that outlive the recording. */
void tracker_finish(struct tracker *tracker, ticks time);
