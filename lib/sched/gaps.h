/* The times at which some CPU's events are missing, so that no thread is known to be off it. */
#pragma once

#include "lib/base/ticks.h"

/* All zeros is empty. */
struct gaps {
	struct range *ranges; /* apart, and in order */
	size_t count, capacity;
};

/* No gap may end before one that was added earlier. */
void gaps_add(struct gaps *gaps, struct range gap);
/* Adds the gaps of `from`, wherever they lie. */
void gaps_merge(struct gaps *gaps, const struct gaps *from);
/* Returns how many of the gaps have ended at this time. */
size_t gaps_ended_by(const struct gaps *gaps, ticks time);
bool gaps_overlap(const struct gaps *gaps, struct range range);
void gaps_clear(struct gaps *gaps);
