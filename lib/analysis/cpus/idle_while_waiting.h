/* How long each CPU was idle while a thread waited for another one. */
#pragma once

#include "lib/query/query.h"

/* The log must hold these. */
#define IDLE_WHILE_WAITING_TYPES (TYPE(SPAN_IDLE) | TYPE(STATE_RUNNABLE) | TYPE(SPAN_QUEUED))

/* Returns an array of MAX_CPUS times, for the caller to free. */
ticks *idle_while_waiting_times(const struct query *query, GError **err);
