/* Writes events as our own probes, which the evtr reader turns back into the same events. */
#pragma once

#include "lib/evtr/writer.h"
#include "lib/trace/reader.h"

typedef struct evtr_events EvtrEvents;

/* Starts the stream. It takes cpus, hz, ids_are_addresses, host, kernel and machine from `info`. */
struct evtr_events *evtr_events_new(const struct trace_info *info, evtr_sink sink, void *self);
/* Frees the writer without flushing it. */
void evtr_events_free(struct evtr_events *events);

/*
 * Stores every member that the event's kind uses. Unknown values take no room, so leave out names
 * and pids that the trace already has. Only an untyped event's payload is stored: a marker's is its
 * text, and any other's is at most MAX_FRAMES of struct frame, which should have their symbols.
 */
void evtr_events_write(struct evtr_events *events, const struct event *event);
/* Does the same, in the form of a callback. */
void evtr_events_take(void *events, const struct event *event);
/* Says that the trace lasts until this time, though nothing more happens. */
void evtr_events_end(struct evtr_events *events, ticks time);
/* Writes out what is buffered. It reports the first failure, after which nothing was written. */
bool evtr_events_flush(struct evtr_events *events, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EvtrEvents, evtr_events_free)
