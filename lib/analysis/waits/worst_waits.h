/* The longest waits for a CPU. Memory follows how many are wanted, not how many there are. */
#pragma once

#include "lib/query/query.h"

struct wait {
	struct range range; /* all of it, which may begin before the window */
	const struct thread *thread;
	uint16_t cpu; /* where it ended, or else where it was queued; may be CPU_NONE */
	bool open;    /* the trace ended first */
	bool woken;   /* by `waker`; otherwise the thread was preempted */
	struct waker waker;
	GArray *queues; /* a struct queued for each part of it; empty if they are not known */
};

/* Returns an empty array of struct wait, which owns their queues. */
GArray *waits_new(void);
/* Appends a copy to such an array. */
void waits_add(GArray *waits, const struct wait *wait);
/* Appends "CPU 3", "CPU 3 and then 1", "4 CPUs in turn", or "a CPU" if they are not known. */
void append_queues(GString *out, const GArray *queues);

/* For an observer that does other work too. All zeros but `limit`, which is not 0, to begin. */
struct worst_waits {
	size_t limit;
	GArray *waits;
	ticks least; /* no shorter wait can still be among the worst */
};

/* Keeps the wait if it may be among the worst. */
void worst_waits_add(struct worst_waits *worst, const struct span *span);
/* Hands over the array of struct wait, longest and then earliest first, and starts afresh. */
GArray *worst_waits_take(struct worst_waits *worst);

/*
 * All of the above in a pass of its own, for pictures: a wait of no length has nothing to draw, and
 * is left out. The threads belong to the query.
 */
GArray *worst_waits_find(struct query *query, size_t limit, GError **err);
