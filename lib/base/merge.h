/*
 * Picks the earliest of several sources that are each in time order, such as the CPUs of a trace.
 * It is a tournament: after a source moves on, only its matches are replayed, and only a tie
 * branches. Of equal times, the source with the lowest number wins.
 */
#pragma once

#include "lib/base/ticks.h"

/* A source that has nothing left has this time. */
#define MERGE_DONE TICKS_MAX

struct merge {
	size_t leaves; /* a power of two */
	struct merge_node {
		ticks time;
		size_t source;
	} * nodes, root; /* the winner of each match; node N has 2N and 2N + 1 below it */
};

/* Starts a merge in which every source is at MERGE_DONE. */
void merge_init(struct merge *merge, size_t sources);
/* Frees the merge's memory. A zeroed merge may be cleared too. */
void merge_clear(struct merge *merge);

/* Sets the time of a source's next item. */
static inline void
merge_set(struct merge *merge, size_t source, ticks time)
{
	struct merge_node *const nodes = merge->nodes;

	for (size_t node = merge->leaves + source; node > 1; node /= 2) {
		const struct merge_node rival = nodes[node ^ 1];

		nodes[node] = (struct merge_node){ time, source };
		/* With these odds, the compiler makes the first a branch, and the second none. */
		if (__builtin_expect_with_probability(rival.time == time, true, 0.0))
			source = MIN(source, rival.source);
		source = __builtin_expect_with_probability(rival.time < time, true, 0.5)
				 ? rival.source
				 : source;
		time = MIN(time, rival.time);
	}
	merge->root = (struct merge_node){ time, source };
}

/* Returns the earliest time, or MERGE_DONE once every source is done. */
static inline ticks
merge_time(const struct merge *merge)
{
	return merge->root.time;
}

/* Returns the source that has the earliest time. */
static inline size_t
merge_source(const struct merge *merge)
{
	return merge->root.source;
}
