/*
 * The starts and ends of logged spans, in time order from the last to the first.
 *
 * The span log is nearly in the order of the spans' ends. Read backwards, it gives each span before
 * the sweep reaches it, and what is open at any point is at most one span for each thread and CPU.
 */
#pragma once

#include "lib/query/query.h"

/* One end of a span, clipped to the window. */
struct edge {
	ticks time;
	ticks begin;	 /* the span's */
	uint32_t thread; /* these three are as in a raw span */
	uint16_t cpu;
	uint8_t type;
	int8_t step; /* 1 where the sweep enters the span, at its end, and -1 where it leaves */
};

struct sweeper {
	void *self;
	type_set types;	      /* which the query's log must hold */
	type_set if_selected; /* those of them that count only in a selected thread */
	type_set ends_only;   /* those whose starts need no edge */
	void (*on_edges)(void *self, const struct edge *, size_t count);
};

/*
 * Gives the edges of the spans that have a length. A wait is split at its migrations, and an
 * offline CPU has no span.
 */
bool sweep_backwards(const struct query *query, const struct sweeper *sweeper, GError **err);
