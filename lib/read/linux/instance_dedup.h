/*
 * Two instances of ftrace that trace the same event each record it, a moment apart. This finds such
 * duplicates among the latest events of each CPU.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/idmap.h"
#include "lib/base/ticks.h"

struct seen_event {
	uint64_t digest;    /* a hash of the event's fields */
	uint64_t instances; /* a bit for each instance that has recorded it */
	ticks time;
};

/* Adds bytes to a digest, by FNV-1a. */
static inline uint64_t
digest_add(uint64_t digest, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		digest = (digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return digest;
}

/*
 * Tells whether another instance has just recorded this event, and otherwise remembers it. `recent`
 * starts empty, and its values are freed with g_free().
 */
bool dedup_is_duplicate(struct idmap *recent, uint16_t cpu, struct seen_event latest);
