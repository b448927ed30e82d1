/* The longest waits for a CPU. Memory follows how many are wanted, not how many there are. */
#pragma once

#include "lib/trace/query.h"

struct wait {
	struct range range; /* all of it, which may begin before the window */
	const struct thread *thread;
	uint16_t cpu; /* where it ended, or else where it was queued; may be CPU_NONE */
	bool open;    /* the trace ended first */
	bool woken;   /* by `waker`; otherwise the thread was preempted */
	struct waker waker;
};

/* For an observer that does other work too. All zeros but `limit`, which is not 0, to begin. */
struct worst_waits {
	size_t limit;
	GArray *waits;
	ticks least; /* no shorter wait can still be among the worst */
};

/* Takes a wait, and keeps it if it counts in the window. */
void worst_waits_add(struct worst_waits *worst, const struct span *span);
/* Hands over the array of struct wait, longest and then earliest first, and starts afresh. */
GArray *worst_waits_take(struct worst_waits *worst);

/*
 * All of the above in a pass of its own, for pictures: a wait of no length has nothing to draw, and
 * is left out. The threads belong to the query.
 */
GArray *worst_waits_find(struct query *query, size_t limit, GError **err);

/* What the table of waits gives as the holder of a CPU, where that is no thread. */
#define IDLE_HOLDER "(idle)"
#define UNRECORDED_HOLDER "(not recorded)"
