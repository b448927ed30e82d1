/*
 * How long each CPU was idle while a thread waited for another one.
 *
 * The span log is in the order of the spans' ends. Read backwards it is in the order of their
 * starts, as a sweep needs; what is open at any point is at most one span for each thread and CPU.
 */
#pragma once

#include "lib/query/query.h"

/* The log must hold these. */
#define IDLE_WHILE_WAITING_TYPES (TYPE(SPAN_IDLE) | TYPE(STATE_RUNNABLE) | TYPE(SPAN_QUEUED))

/* Returns an array of MAX_CPUS times, for the caller to free. */
ticks *idle_while_waiting_times(const struct query *query, GError **err);
