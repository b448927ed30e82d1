/* Sorting by time. A radix sort is stable, and several times quicker than one that compares. */
#pragma once

#include "lib/base/ticks.h"

struct timed {
	ticks time;
	uint64_t value;
};

/* Of fewer than 2^32 items. */
void radix_sort(struct timed *items, size_t count);
