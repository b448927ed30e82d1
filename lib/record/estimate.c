#include "lib/record/estimate.h"

/* A stretch is scaled by its own rate if it was counted for this part of a fair turn. */
#define LEAST_PART_OF_A_TURN 4

static uint64_t
excess(uint64_t more, uint64_t less)
{
	return more - MIN(more, less);
}

/* `counted`, and what `rate` would have added in the time that was `missed`. */
static struct amount
scale(uint64_t counted, ticks missed, struct reading rate)
{
	if (!rate.running)
		return (struct amount){ 0 };

	const double more = (double)rate.value * (double)missed / (double)rate.running;

	return (struct amount){ counted + (uint64_t)MIN(more + 0.5, 0x1p62), true, true };
}

struct amount
estimate_growth(struct reading before, struct reading now, int turns, bool last)
{
	const struct reading part = { excess(now.value, before.value),
				      excess(now.enabled, before.enabled),
				      excess(now.running, before.running) };

	if (part.running >= part.enabled)
		return (struct amount){ part.value, true, false };
	if (part.running * LEAST_PART_OF_A_TURN * (ticks)MAX(turns, 1) >= part.enabled)
		return scale(part.value, part.enabled - part.running, part);
	return last ? scale(part.value, part.enabled - part.running, now) : (struct amount){ 0 };
}
