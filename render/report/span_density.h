/*
 * A page has room for only some of a large trace's spans. Their density, from the pass, tells how
 * many lie where, so that the stretches to keep can be chosen without reading the log. It also
 * keeps the longest waits, which a page has wherever they lie.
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

struct span_density {
	const struct query *query;
	GArray *counts; /* of spans up to some times, rising */
	uint64_t spans;
	ticks latest;
	GArray *longest; /* a struct kept_span for each stall that is longer than `least` */
	ticks least;
	GArray *worst; /* a struct kept_span for each listed thread; empty if it never waited */
};

/* Makes an empty density, and adds what fills it to an observer that has no functions. */
struct span_density *span_density_new(const struct query *query, struct observer *observer);
/* Frees a density, or does nothing for NULL. */
void span_density_free(void *self);

/* Estimates how many spans end in a range. */
double span_density_count(const struct span_density *density, struct range range);
/*
 * Returns stretches, in order and apart, that hold about so many spans. The wanted ranges get them
 * in turn, each whole if it fits. Those that do not fit share the rest, and keep their ends.
 */
GArray *span_density_choose(const struct span_density *density, const GArray *wanted, double spans);
