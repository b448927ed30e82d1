/*
 * The latest events of a recording, in memory. They are kept in segments, each of which starts with
 * a snapshot of all that came before it, so the oldest can be dropped and the rest is still a
 * trace.
 */
#pragma once

#include "lib/trace/event.h"

/* Makes a history with one empty segment. */
struct history *history_new(void);
/* Frees the history. */
void history_free(struct history *history);

/* Copies an untyped event and its payload to the last segment. It is an event_func. */
void history_add(void *self, const struct event *event);
/* Starts a segment at this time. What is added until history_end_snapshot() is its snapshot. */
void history_begin_snapshot(struct history *history, ticks time);
/* Ends that snapshot, and drops the segments that are not needed for the time from `oldest` on. */
void history_end_snapshot(struct history *history, ticks oldest);

/* Whether the last segment should end now, to bound the memory. */
bool history_is_full(const struct history *history);
/* Returns the time from which it has every event, or 0 if nothing has been dropped. */
ticks history_begin(const struct history *history);
/* Gives the last segment's snapshot and events. */
void history_read_last(const struct history *history, event_func *take, void *self);
/* Gives the first snapshot, and then all the events. */
void history_read_all(const struct history *history, event_func *take, void *self);
