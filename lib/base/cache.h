#pragma once

#include <stddef.h>

#define CACHE_LINE 64

/* Asks for memory that will soon be read. It may reach past the end of an object. */
static inline void
cache_prefetch(const void *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const char *)memory + offset);
}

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
