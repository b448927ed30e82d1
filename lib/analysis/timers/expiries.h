/*
 * Pairs each hrtimer's callback with its hrtimer_start, and says when the timer was due on the
 * trace's clock.
 *
 * A timer has a clock of its own, such as CLOCK_REALTIME, which the trace's may differ from by any
 * amount, and drift against. The link is the `now` of hrtimer_expire_entry. The kernel reads that
 * once for all the callbacks of an interrupt, so only the first one's event is close to it:
 *
 *	due          now read    first callback      second callback
 *	 |--------------|-|---------------------------|-----------
 *	 now - softexpires
 */
#pragma once

#include "lib/query/observer.h"

#define KINDS_TIMER (KIND(EVENT_TIMER_START) | KIND(EVENT_TIMER_ENTRY) | KIND(EVENT_TIMER_EXIT))

/* A timer whose callback runs. */
struct expiry {
	ticks started;
	ticks due; /* its soft expiry, or `started` if that had passed by then */
	ticks slack;
	const struct thread *setter; /* NULL if an interrupt set it */
	name_id function;	     /* 0 if the trace has no symbols */
	bool is_known; /* otherwise its start was not seen, and only `function` is set */
};

/* Makes a table that knows no timer. `hz` is the frequency of the trace's clock. */
struct expiries *expiries_new(uint64_t hz);
/* Frees it. */
void expiries_free(struct expiries *expiries);
/* Takes every event of KINDS_TIMER. */
void expiries_take(struct expiries *expiries, const struct observed_event *observed);
/* Returns the timer in whose callback an event happened, or NULL. */
const struct expiry *expiries_running(const struct expiries *expiries,
				      const struct observed_event *observed);
/*
 * Tells whether an event on a CPU follows its last callback too closely for a thread to have run.
 */
bool expiries_follows_callback(const struct expiries *expiries, const struct event *event);
