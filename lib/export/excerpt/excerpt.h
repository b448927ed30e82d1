/*
 * Cuts out the part of a trace that a filter selects, as events from which the model learns of
 * that part all that it learnt from the whole. lib/sched/snapshot.h says how.
 */
#pragma once

#include "lib/query/query.h"

/* Open the query with these, or the excerpt has no stacks and no markers. */
#define EXCERPT_PAYLOADS                                                                           \
	(KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) | KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) |   \
	 KIND(EVENT_STACK) | KIND(EVENT_MARK))

/*
 * Gives `write` each event of the excerpt, as evtr_events_write() takes it: in order, but not on
 * one thread. Call it after query_run_once(), as the last pass.
 */
bool excerpt_write(struct query *query, event_func *write, void *self, GError **err);
/*
 * Does the same, but gives only the statements from which a recording can go on after the trace's
 * end. They leave out the threads that have died, or of which the optional `is_gone` says so.
 */
bool excerpt_write_last_state(struct query *query, bool (*is_gone)(task_id), event_func *write,
			      void *self, GError **err);
