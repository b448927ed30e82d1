#pragma once

#include <stddef.h>

#define CACHE_LINE 64

/*
 * Brings memory that another core has written into this one's cache, all lines at once. They are
 * rewritten, since a prefetch would only share them. No other thread may be using it.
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
