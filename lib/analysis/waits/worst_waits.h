/* The longest waits for a CPU. Memory follows how many are wanted, not how many there are. */
#pragma once

#include "lib/query/query.h"

struct wait {
	struct range range; /* all of it, which may begin before the window */
	const struct thread *thread;
	uint16_t cpu; /* where it ended, or else where it was queued; may be CPU_NONE */
	bool open;    /* the trace ended first */
	bool woken;   /* by `waker`; otherwise the thread was preempted */
	priority prio;
	ticks throttled_until;
	struct waker waker;
	GArray *queues; /* a struct queued for each part of it; empty if they are not known */
};

/* Returns a part of a wait, or all of it, to put in an array from waits_new(). */
struct wait wait_of(const struct span *span, struct range part);
/* Makes an array that owns waits. */
GArray *waits_new(void);

/* Appends "CPU 3", "CPU 3 and then 1", "4 CPUs in turn", or "a CPU" if they are not known. */
void append_queues(GString *out, const GArray *queues);

/* Set `limit` to at least 1, and leave the other members zeroed. */
struct worst_waits {
	size_t limit;
	GArray *waits;
	ticks least;	   /* no shorter wait can still be among the worst */
	ticks least_begin; /* nor can one of that length that began later */
};

/* Keeps the wait if it may be among the worst. The pass needs NEEDS_WAKERS and NEEDS_THROTTLING. */
void worst_waits_add(struct worst_waits *worst, const struct span *span);
/* Returns the array of struct wait, longest and then earliest first. */
const GArray *worst_waits_sorted(struct worst_waits *worst);
/* Forgets the waits. `self` is a struct worst_waits. */
void worst_waits_clear(void *self);
/* Returns an observer that adds every wait that a picture could show: those that have a length. */
struct observer worst_waits_observer(struct worst_waits *worst);
