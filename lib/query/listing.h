/* The selected events of a query, streamed to be printed. */
#pragma once

#include "lib/query/query.h"

/* Returns what the next delta counts from. As in DragonFly's tool, a probe at 0 has no time. */
static inline ticks
listing_time(const struct event *event)
{
	return !event->time && (event->flags & EVENT_TIMELESS || event->type->ops->describe)
		       ? TICKS_MAX
		       : event->time;
}

struct listing {
	void *self;
	/* Optional: whether to list events of this type. Asked once for each. */
	bool (*admits)(void *self, const struct event_type *);
	/*
	 * In each event, task, task_name and pid are of the thread that was on its CPU just before
	 * it. `previous` is the time of the event listed before these, or TICKS_MAX, and `first`
	 * that of the trace's first event. Gives how many it did, at least one if there are any;
	 * the rest come again once `out` has been written. Any thread.
	 */
	size_t (*format)(void *self, const struct event *events, size_t count, ticks previous,
			 ticks first, GString *out);
	bool (*write)(void *self, const GString *text, GError **);
};

/* Lists the events. It is the query's last pass, and reads no further than the interval's end. */
bool query_list(struct query *query, const struct listing *listing, GError **err);
