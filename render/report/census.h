/*
 * A page has room for only some of a large trace's spans. A census of the pass tells how many lie
 * where, so that the stretches to keep can be chosen without reading the log. It also keeps the
 * longest waits, which a page has wherever they lie.
 */
#pragma once

#include "lib/query/query.h"

#define TYPES_OF_STALLS (TYPE(STATE_RUNNABLE) | TYPE(STATE_BLOCKED))
#define TYPES_IN_A_PAGE                                                                            \
	(TYPE(STATE_UNKNOWN) | TYPE(STATE_RUNNING) | TYPES_OF_STALLS | TYPE(SPAN_IN_KERNEL) |      \
	 TYPE(SPAN_BUSY) | TYPE(SPAN_NO_DATA) | TYPES_OF_INTERRUPTS)
/* Only this many threads, the first that were seen, have their own longest wait kept. */
#define THREADS_LISTED 5000

/* A copy of a span, which observe_one() can take. */
struct kept_span {
	struct raw_span raw;
	struct span_detail detail;
};

struct census {
	const struct query *query;
	GArray *counts; /* of spans up to some times, rising */
	uint64_t spans;
	ticks latest;
	GArray *longest; /* a struct kept_span for each stall that is longer than `least` */
	ticks least;
	GArray *worst; /* a struct kept_span for each listed thread; empty if it never waited */
};

/* Makes an empty census, and adds what fills it to an observer that has no functions. */
struct census *census_new(const struct query *query, struct observer *observer);
/* Frees a census, or does nothing for NULL. */
void census_free(void *self);

/* Estimates how many spans end in a range. */
double census_count(const struct census *census, struct range range);
/*
 * Returns stretches, in order and apart, that hold about so many spans. The wanted ranges get them
 * in turn, each whole if it fits. Those that do not fit share the rest, and keep their ends.
 */
GArray *census_choose(const struct census *census, const GArray *wanted, double spans);
