/*
 * Follows each thread's counters through its life, as events for the trace and rows for the table.
 */
#pragma once

#include "lib/record/counters.h"
#include "lib/record/track_table.h"
#include "lib/trace/event.h"

/* Counters are read no more often than this. */
#define COUNTER_READ_PERIOD (NS_PER_SECOND / 100)

struct tracker;

/* Makes a tracker with no threads. `table` may be NULL. */
struct tracker *tracker_new(struct counters *counters,
			    void (*write)(void *self, const struct event *), void *self,
			    const struct track_table *table);
/* Closes every thread's counters, and frees the tracker. */
void tracker_free(struct tracker *tracker);

/* Opens the counters of a thread that exists at the start. */
bool tracker_attach(struct tracker *tracker, pid_t pid, pid_t tid, bool at_exec, GError **err);
/* Opens the counters of a new thread, perhaps before its EVENT_FORK has been handled. */
void tracker_add_thread(struct tracker *tracker, pid_t pid, pid_t tid);

/* Handles a scheduler event. Events and samples must come in time order. */
void tracker_add_event(struct tracker *tracker, const struct event *event);
/* Counts a sample of a software counter. */
void tracker_add_sample(struct tracker *tracker, size_t counter, const struct ring_record *sample);
/* Tells whether samples lost from this time on may have been a thread's only count. */
bool tracker_needed_samples(const struct tracker *tracker, ticks since);

/* Reads the counters now, to be reported once the events have caught up with that time. */
void tracker_read(struct tracker *tracker);
/* Writes what tracker_read() read at `time`, and a row for each thread if this is a tick. */
void tracker_report(struct tracker *tracker, ticks time, bool tick);
/* Reports what is left of the threads that outlive the recording. */
void tracker_finish(struct tracker *tracker, ticks time);
