/* Parses the kernel's spelling of a set of CPUs, such as "0-3,8". */
#pragma once

#include "lib/trace/event.h"

/* Takes the next part of such a list, as far as it is below MAX_CPUS. Returns false at its end. */
static inline bool
cpu_list_next(const char **list, size_t *first, size_t *end)
{
	char *at;

	if (!g_ascii_isdigit(**list))
		return false;

	const uint64_t low = g_ascii_strtoull(*list, &at, 10);
	const uint64_t high = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : low;

	*first = MIN(low, MAX_CPUS);
	*end = MIN(high, MAX_CPUS - 1) + 1;
	*list = at + (*at == ',');
	return true;
}
