/*
 * How far data may unpack. Traces shrink tenfold, and copies of user stacks some hundredfold; with
 * no bound, a few kilobytes could fill the disk.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_RATIO 4096
#define OVER_RATIO "unpacks to over 4096 times its size"
/* So much is harmless however small it was, once for each file. */
#define RATIO_GRACE (UINT64_C(64) << 20)

static inline bool
within_ratio(uint64_t packed, uint64_t plain, uint64_t grace)
{
	return plain <= grace || (plain - grace) / MAX_RATIO <= packed;
}
