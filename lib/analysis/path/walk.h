/*
 * The critical path of a thread: whom each instant of an interval belongs to.
 *
 * While a thread runs or waits for a CPU, the time is its own. A sleep that another thread ended
 * goes to that waker, by the same rules, up to the sched_waking:
 *
 *	client    ====---------------------------.====
 *	server        =====-----------------.====
 *	writer             ===DDDDDDDDDD..===		= runs, . waits, D is blocked, - sleeps
 *
 * The walk reads the span log once, backwards. Only threads that are asleep at the cursor are on
 * its stack, each at most once, so its memory follows the threads and not the length of a chain.
 */
#pragma once

#include "lib/analysis/analysis.h"
#include "lib/analysis/waits/reason.h"

#define ROOT_LINK 0
#define NO_LINK UINT32_MAX /* there were too many */

/* What a thread on the path was doing. */
struct activity {
	const struct thread *thread;
	enum thread_state state;
	name_id cause; /* of a sleep, or what stands for a reason in a wait that has no run queue */
	struct reason reason; /* of a wait; or the interrupt that ended a sleep */
	stack_id stack;	      /* of a sleep */
};

struct step {
	struct range range;
	struct activity activity;
	uint32_t link;
};

/* One way in which the path reaches a thread: from another link's thread, which slept on it. */
struct link {
	const struct thread *thread;
	uint32_t from; /* unless this is ROOT_LINK */
	/* These are of that other thread's longest sleep on this one. */
	ticks longest;
	name_id cause;
	stack_id stack;
	bool is_parent; /* the other thread did not sleep, but was not yet born */
};

struct path_subject {
	const struct thread *thread;
	struct range range;
	bool ends_awake; /* so nothing after the range is needed */
};

/* The part of a thread's running on the path that was spent under interrupts. */
struct interrupted {
	ticks time, longest;
	struct reason reason; /* of the longest */
};

/* Its functions take turns, on any thread, while the walk goes on. */
struct step_sink {
	void *self;
	void (*on_steps)(void *self, const struct step *, size_t count); /* in no order */
	/* This is optional. It gets all the spans that the walk reads, on the path or not. */
	void (*on_block)(void *self, const struct span_batch *);
	struct idmap
		*interrupted; /* optional; it gets a struct interrupted by each thread's index */
};

/* Returns an observer that has what path_walk() needs. `causes` is a run of causes_analysis. */
struct observer path_observer(const struct analysis_run *causes);
/* Walks a path after the pass. Returns a new array of the struct link that its steps refer to. */
GArray *path_walk(struct analysis_run *causes, struct path_subject subject, struct step_sink sink,
		  GError **err);
