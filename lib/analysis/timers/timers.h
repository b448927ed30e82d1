/* The results of timers_analysis, for callers that need more than its table. */
#pragma once

#include "lib/analysis/analysis.h"

/* How late a thread reached a CPU after the hrtimers that woke it were due. */
struct timer_lateness {
	uint64_t count;	    /* if it is 0, so is all else */
	ticks median;	    /* within 1% */
	struct range worst; /* from when that timer was due to the switch-in */
	ticks worst_woken;  /* where in `worst` the timer's part ends, and the wait begins */
	ticks worst_slack;  /* how much of the timer's part the thread itself allowed */
	uint16_t worst_cpu; /* that it reached */
};

/* Returns a thread's lateness, from a run by thread whose pass is over. It needs no finish. */
struct timer_lateness timers_lateness(struct analysis_run *run, const struct thread *thread);
