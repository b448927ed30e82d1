/*
 * Percentiles of durations, within 1%, in bounded memory. A value is kept as its bucket: 64 to each
 * power of two, so that a bucket's middle is at most 1/128 from any value in it. A few values are a
 * list of buckets, and many a count for each. A zeroed distribution is empty.
 */
#pragma once

#include "lib/base/ticks.h"

#define BUCKET_BITS 6
#define BUCKET_COUNT ((64 - BUCKET_BITS + 1) << BUCKET_BITS)

struct distribution {
	uint64_t count;
	ticks total, min, max;
	uint16_t *list;
	uint64_t *counts; /* BUCKET_COUNT of them, once the list is gone */
	uint32_t capacity;
	bool sorted;
};

/* Adds one value. */
void distribution_add(struct distribution *distribution, ticks value);
/* Adds all the values of another distribution. */
void distribution_add_all(struct distribution *distribution, const struct distribution *other);
/* Frees the memory, and leaves an empty distribution. */
void distribution_clear(struct distribution *distribution);
/* Returns a percentile by nearest rank, such as p99 for 990; 0 if there are no values. */
ticks distribution_percentile(struct distribution *distribution, unsigned thousandths);
/* Returns by how much the values of at least `least` exceed `base` in all, within 1% of each. */
ticks distribution_excess(const struct distribution *distribution, ticks least, ticks base);
