/* Sorts by time. A radix sort is stable, and several times quicker than a comparison sort. */
#pragma once

#include "lib/base/ticks.h"

struct timed {
	ticks time;
	uint64_t value;
};

/* Sorts fewer than 2^32 items by time. */
void radix_sort(struct timed *items, size_t count);
