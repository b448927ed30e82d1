/*
 * Cuts out the part of a trace that a filter selects, as events from which the model learns of
 * that part all that it learnt from the whole. stated.h says how.
 */
#pragma once

#include "lib/sched/sched.h"

struct excerpt_plan {
	struct range extent;	/* of the whole trace */
	const bool *has_events; /* for each CPU */
	bool picks_threads;
	void (*write)(void *self, const struct event *);
	void *self;
};

/* After a pass with the filter. Run one more with this observer, and with excerpt_take(). */
struct excerpt *excerpt_new(struct sched *sched, const struct excerpt_plan *plan,
			    struct observer *observer);
void excerpt_free(struct excerpt *excerpt);

/* Call it after sched_start(). */
void excerpt_start(struct excerpt *excerpt);
/* Call it in place of sched_take() if the event is `wanted`, or else of sched_skip(). */
void excerpt_take(struct excerpt *excerpt, const struct event *event, bool wanted);
/* After the last event, and before sched_finish(). */
void excerpt_end(struct excerpt *excerpt);
