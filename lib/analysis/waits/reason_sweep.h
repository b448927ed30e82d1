/*
 * Gives each instant of some waits its reason, by reading the span log backwards. A wait is logged
 * when it ends, so it is met before the slices and interrupts that it lay behind, and memory
 * follows only the threads that wait at one time.
 */
#pragma once

#include "lib/analysis/waits/reason.h"

/* What a sweep needs of the model and of the log. A CPU is idle where the log has no slice. */
#define NEEDS_REASONS (NEEDS_INTERRUPTS | NEEDS_THROTTLING | NEEDS_IDLE_STATES)
#define TYPES_OF_REASONS                                                                           \
	(TYPE(SPAN_RUN) | TYPE(SPAN_BUSY) | TYPE(SPAN_NO_DATA) | TYPES_OF_INTERRUPTS |             \
	 TYPE(SPAN_IDLE_STATE))
#define KINDS_OF_REASONS KIND(EVENT_PRIORITY)
#define REASONS_LOG_NEEDS(more_types, more_detailed)                                               \
	{                                                                                          \
		.types = TYPES_OF_REASONS | (more_types), .kinds = KINDS_OF_REASONS,               \
		.whole_trace = true, .detailed = TYPES_OF_INTERRUPTS | (more_detailed),            \
		.required = true                                                                   \
	}

/* A part of a wait on one run queue. */
struct waiter {
	struct range range;
	const struct thread *thread;
	uint32_t tag;  /* the caller's own */
	priority prio; /* at the wait's end */
	uint16_t cpu;  /* CPU_NONE if it is not known */
};

struct reason_sink {
	void *self;
	/* Takes a time in which `count` waiters had one reason. `waiter` is one of them. */
	void (*on_reason)(void *self, const struct waiter *waiter, struct range, struct reason,
			  size_t count);
	bool joins_waiters; /* otherwise `count` is always 1 */
};

typedef struct reason_sweep ReasonSweep;

/* Starts a sweep at the end of a query's log. */
struct reason_sweep *reason_sweep_new(const struct query *query, struct reason_sink sink);
/* Has reason_sweep_add_logged() leave out the parts of waits on queues that --cpu leaves out. */
void reason_sweep_select_queues(struct reason_sweep *sweep);
/* Frees a sweep. */
void reason_sweep_free(struct reason_sweep *sweep);

/* Adds a part of a wait, which the sweep has not yet passed. */
void reason_sweep_add(struct reason_sweep *sweep, struct waiter waiter, ticks throttled_until);
/* Adds what lies within `wanted` of the wait that the sweep has come to. */
void reason_sweep_add_logged(struct reason_sweep *sweep, const struct span_batch *batch,
			     const struct raw_span *wait, struct range wanted, uint32_t tag);
/* Takes the log's next span, going backwards. It ignores those that it has no use for. */
void reason_sweep_take(struct reason_sweep *sweep, const struct span_batch *batch,
		       const struct raw_span *span);
/* Gives out what is left, once the log has been read. */
void reason_sweep_finish(struct reason_sweep *sweep);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReasonSweep, reason_sweep_free)
