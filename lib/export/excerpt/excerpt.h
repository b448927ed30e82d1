/*
 * Cuts out the part of a trace that a filter selects, as events from which the model learns of
 * that part all that it learnt from the whole. lib/sched/snapshot.h says how.
 */
#pragma once

#include "lib/query/query.h"

/* Gives `write` each event of the excerpt. Call it after query_run_once(), as the last pass. */
bool excerpt_write(struct query *query, void (*write)(void *self, const struct event *), void *self,
		   GError **err);
