/*
 * A section ends inside a span of its thread, and that span's state is known only when it ends too.
 * Until then, the section's last part is kept here.
 */
#pragma once

#include "lib/query/observer.h"

/* Makes an empty set. */
struct pending_times *pending_times_new(void);
/* Frees it. Time that is still pending is added to no state. */
void pending_times_free(struct pending_times *pending);
/* Keeps a range that is to be added to `time_in`, under the state of its thread's next span. */
void pending_times_add(struct pending_times *pending, ticks time_in[LIVE_STATES], uint32_t thread,
		       struct range range);
/* Takes a thread's next span, and adds the ranges that lie within it. */
void pending_times_take_span(struct pending_times *pending, const struct span *span);
