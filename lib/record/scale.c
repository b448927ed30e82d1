#include "lib/record/scale.h"

/* An interval is scaled by its own rate if it was counted for 1 in this many of its fair share. */
#define MIN_SHARE_DIVISOR 4

static uint64_t
excess(uint64_t more, uint64_t less)
{
	return more - MIN(more, less);
}

/* Returns `counted` plus what `rate` would have added in the time that was `missed`. */
static struct amount
scale(uint64_t counted, ticks missed, struct counter_reading rate)
{
	if (!rate.running)
		return (struct amount){ 0 };

	const double more = (double)rate.value * (double)missed / (double)rate.running;

	return (struct amount){ counted + (uint64_t)MIN(more + 0.5, 0x1p62), true, true };
}

struct amount
scale_growth(struct counter_reading before, struct counter_reading now, int sets, bool last)
{
	const struct counter_reading part = { excess(now.value, before.value),
					      excess(now.enabled, before.enabled),
					      excess(now.running, before.running) };

	if (part.running >= part.enabled)
		return (struct amount){ part.value, true, false };
	if (part.running * MIN_SHARE_DIVISOR * (ticks)MAX(sets, 1) >= part.enabled)
		return scale(part.value, part.enabled - part.running, part);
	return last ? scale(part.value, part.enabled - part.running, now) : (struct amount){ 0 };
}
