/* The longest sleeps, for callers that need more than their table. */
#pragma once

#include "lib/analysis/analysis.h"

struct sleep {
	struct range range; /* from the switch-out to the wake-up; it may begin before the window */
	const struct thread *thread;
	name_id cause;
	stack_id stack;
	const char *function; /* of the program itself, in which it slept; may be NULL */
	enum thread_state state;
	uint16_t cpu; /* that it left; may be CPU_NONE */
	bool open;    /* the trace ended first */
	bool woken;   /* by `waker`; otherwise the trace does not say what ended it */
	struct waker waker;
};

/* Makes a run of sleeps_analysis take only uninterruptible sleeps. Call it before the pass. */
void sleeps_take_only_blocked(struct analysis_run *run);
/* Returns the struct sleep of each row of a finished run, longest and then earliest first. */
const GArray *sleeps_found(const struct analysis_run *run);
