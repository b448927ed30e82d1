/* The times at which some CPU's events are missing, so that no thread is known to be off it. */
#pragma once

#include "lib/base/ticks.h"

/* A zeroed struct is empty. */
struct gaps {
	struct range *ranges; /* apart, and in order */
	size_t count, capacity;
};

/* Adds a gap. No gap may end before one that was added earlier. */
void gaps_add(struct gaps *gaps, struct range gap);
/* Adds the gaps of `from`, wherever they lie. */
void gaps_merge(struct gaps *gaps, const struct gaps *from);
/* Returns how many of the gaps have ended at this time. */
size_t gaps_ended_by(const struct gaps *gaps, ticks time);
/* Whether any gap lies in this time. */
bool gaps_overlap(const struct gaps *gaps, struct range range);
/* Frees the gaps, and leaves none. */
void gaps_clear(struct gaps *gaps);
