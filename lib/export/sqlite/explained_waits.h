/* Every selected wait, with the reason for its largest part, in flat memory. */
#pragma once

#include "lib/analysis/waits/reason_sweep.h"

/* The pass before needs these of the model, and of the log. */
#define NEEDS_EXPLAINED_WAITS (NEEDS_REASONS | NEEDS_WAKERS)
#define EXPLAINED_WAITS_LOG_NEEDS                                                                  \
	REASONS_LOG_NEEDS(TYPE(STATE_RUNNABLE) | TYPE(SPAN_QUEUED), TYPE(STATE_RUNNABLE))

struct explained_wait {
	struct range seen;
	const struct thread *thread;
	struct reason reason;
	struct waker waker;
	uint16_t cpu;
	bool is_woken; /* by `waker` */
};

/* Gives out the waits that last any time, the latest first. Fails if the queues are too long. */
bool explain_waits(const struct query *query,
		   void (*on_wait)(void *, const struct explained_wait *), void *self,
		   GError **err);
