/*
 * Limits how far data may expand. Traces compress tenfold, and copies of user stacks some
 * hundredfold. With no limit, a few kilobytes could fill the disk.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_RATIO 4096
#define OVER_RATIO "unpacks to over 4096 times its size"
/* Each file may expand to this size whatever its ratio. */
#define RATIO_GRACE (UINT64_C(64) << 20)

/* Tells whether `packed` bytes may expand to `plain` bytes, of which `grace` are not counted. */
static inline bool
within_ratio(uint64_t packed, uint64_t plain, uint64_t grace)
{
	return plain <= grace || (plain - grace) / MAX_RATIO <= packed;
}
