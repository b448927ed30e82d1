/*
 * Percentiles of durations, within 1%, in bounded memory. A value is kept as its bucket: 64 to each
 * power of two, so that a bucket's middle is at most 1/128 from any value in it. A few values are a
 * list of buckets, and many a count for each. All zeros is empty.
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

void distribution_add(struct distribution *distribution, ticks value);
void distribution_add_all(struct distribution *distribution, const struct distribution *other);
void distribution_clear(struct distribution *distribution);
/* The least value that at least this many thousandths of all are not above; 0 if there are none. */
ticks distribution_percentile(struct distribution *distribution, unsigned thousandths);
