#pragma once

#include <stddef.h>

#define CACHE_LINE 64

/*
 * Moves memory that another core has written into this core's cache. It rewrites each cache line,
 * since a prefetch would only share it. No other thread may be using the memory.
 */
static inline void
cache_claim(void *memory, size_t size)
{
	volatile char *const bytes = memory;

	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		bytes[offset] = bytes[offset];
	if (size)
		bytes[size - 1] = bytes[size - 1];
}
