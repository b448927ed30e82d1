/* Writes events as our own probes, which the evtr reader turns back into the same events. */
#pragma once

#include "lib/evtr/writer.h"
#include "lib/trace/reader.h"

typedef struct evtr_events EvtrEvents;

/* Starts the stream. Of `info` it takes cpus, hz, ids_are_addresses, host, kernel and machine. */
struct evtr_events *evtr_events_new(const struct trace_info *info, evtr_sink sink, void *self);
void evtr_events_free(struct evtr_events *events);

/*
 * Stores all that the event's kind uses, but for its type and payload. What is unknown takes no
 * room, so leave out the names and pids that the trace has already told. An event of a kind that
 * is nothing but its payload, such as a stack or a mark, is passed over.
 */
void evtr_events_write(struct evtr_events *events, const struct event *event);
/* Says that the trace lasts until this time, though nothing more happens. */
void evtr_events_end(struct evtr_events *events, ticks time);
/* Tells of the first failure, after which nothing more was written. */
bool evtr_events_flush(struct evtr_events *events, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EvtrEvents, evtr_events_free)
