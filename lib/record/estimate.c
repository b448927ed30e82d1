#include "lib/record/estimate.h"

/* A stretch is scaled by its own rate if it was counted for this part of a fair turn. */
#define LEAST_PART_OF_A_TURN 4

static uint64_t
excess(uint64_t more, uint64_t less)
{
	return more - MIN(more, less);
}

static bool
is_exact(struct reading reading)
{
	return reading.running >= reading.enabled;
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

	if (is_exact(part))
		return (struct amount){ part.value, true, false };
	if (part.running * LEAST_PART_OF_A_TURN * (ticks)MAX(turns, 1) >= part.enabled)
		return scale(part.value, part.enabled - part.running, part);
	return last ? scale(part.value, part.enabled - part.running, now) : (struct amount){ 0 };
}

struct amount
estimate_head(struct reading inherited, struct reading private)
{
	if (is_exact(inherited) && is_exact(private))
		return (struct amount){ excess(inherited.value, private.value), true, false };
	/* The two counted at different moments, so the difference of their values means nothing. */
	return scale(0, excess(inherited.enabled, private.enabled), inherited);
}
