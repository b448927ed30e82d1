/*
 * Two instances of ftrace that trace the same event each record it, a moment apart. This finds the
 * second of such twins among the latest events of its CPU.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/idmap.h"
#include "lib/base/ticks.h"

struct sighting {
	uint64_t digest;    /* of what the event says */
	uint64_t instances; /* a bit for each that has given it */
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

/* Remembers it otherwise. `recent` starts empty, and is cleared with g_free. */
bool sighting_is_twin(struct idmap *recent, uint16_t cpu, struct sighting latest);
