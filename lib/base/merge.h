/*
 * Picks the earliest of several sources that are each in time order, such as the CPUs of a trace.
 * It is a tournament: after a source moves on, only its matches are replayed, without a branch.
 * Of equal times, the source with the lowest number wins.
 */
#pragma once

#include "lib/base/ticks.h"

/* A source that has nothing left has this time. */
#define MERGE_DONE TICKS_MAX

struct merge {
	size_t leaves; /* a power of two */
	ticks *times;  /* each node's winning time; node 1 is the root */
	uint32_t *sources;
};

/* Starts a merge in which every source is at MERGE_DONE. */
void merge_init(struct merge *merge, size_t sources);
/* Frees the merge's memory. A zeroed merge may be cleared too. */
void merge_clear(struct merge *merge);

/* Sets the time of a source's next item. */
static inline void
merge_set(struct merge *merge, size_t source, ticks time)
{
	ticks *const times = merge->times;
	uint32_t *const sources = merge->sources;
	uint32_t winner = (uint32_t)source;
	size_t node = merge->leaves + source;

	times[node] = time;
	for (; node > 1; node /= 2) {
		const ticks rival = times[node ^ 1];
		/* A rival on the left wins a tie too. */
		const uint32_t beaten = -(uint32_t)((rival < time) | ((rival == time) & node));

		winner ^= (winner ^ sources[node ^ 1]) & beaten;
		time = MIN(time, rival);
		times[node / 2] = time;
		sources[node / 2] = winner;
	}
}

/* Returns the earliest time, or MERGE_DONE once every source is done. */
static inline ticks
merge_time(const struct merge *merge)
{
	return merge->times[1];
}

/* Returns the source that has the earliest time. */
static inline size_t
merge_source(const struct merge *merge)
{
	return merge->sources[1];
}
