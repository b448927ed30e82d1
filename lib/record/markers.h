/*
 * Reads what programs write to trace_marker. perf_event_open does not give that, so this borrows
 * ftrace's top buffer, unless some other tracer has it, and sets its clock to ours meanwhile.
 */
#pragma once

#include "lib/trace/event.h"

struct markers;

/* Starts to read. It fails with a reason that completes "markers are not recorded, as". */
struct markers *markers_open(size_t cpus, GError **err);
/* Puts the buffer's settings back, unless it was taken over. */
void markers_close(struct markers *markers);

/* Reads all that has been written, and gives none of it a time before `earliest`. */
void markers_fetch(struct markers *markers, ticks earliest);
/* Returns the earliest marker or loss that has been read, or NULL. */
const struct event *markers_peek(const struct markers *markers);
/* Removes that one. */
void markers_pop(struct markers *markers);
/* Tells whether another tracer has begun to use the buffer, so that no more is read. */
bool markers_were_taken_over(const struct markers *markers);
