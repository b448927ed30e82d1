/* The results of timers_analysis, for callers that need more than its table. */
#pragma once

#include "lib/analysis/analysis.h"

/* One wake-up by an hrtimer. */
struct late_wakeup {
	struct range late; /* from when the timer was due to the switch-in */
	ticks woken;	   /* where the timer's part of that ends, and the wait begins */
	ticks slack;	   /* by which the kernel was free to delay the timer */
	uint16_t cpu;	   /* that the thread reached */
};

/* Returns a thread's most delayed, from a run by thread after its pass; zeros if none. */
struct late_wakeup timers_worst_wakeup(struct analysis_run *run, const struct thread *thread);
