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

/* How late a thread reached a CPU after the hrtimers that woke it were due. */
struct timer_lateness {
	uint64_t count; /* if it is 0, so is all else */
	ticks median;	/* within 1% */
	struct late_wakeup worst;
};

/* Returns a thread's lateness, from a run by thread whose pass is over. It needs no finish. */
struct timer_lateness timers_lateness(struct analysis_run *run, const struct thread *thread);
