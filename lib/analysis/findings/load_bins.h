/* How much threads ran and waited in each part of a trace. The parts double as it grows. */
#pragma once

#include <glib.h>

#include "lib/base/ticks.h"

#define LOAD_BINS 256

/* A zeroed struct is empty. Set `begin` before anything is added. */
struct load {
	ticks begin;
	unsigned shift; /* a bin lasts two to this power */
	struct load_bin {
		ticks running, waiting;
	} bins[LOAD_BINS];
};

/* Adds a run or a wait that may lie in several bins, or past the last. */
void load_spread(struct load *load, struct range range, bool waits);
/* Returns a bin's time, up to `end`; it may be empty. */
struct range load_bin_range(const struct load *load, size_t bin, ticks end);

/* Adds a run or a wait. */
static inline void
load_add(struct load *load, struct range range, bool waits)
{
	const size_t bin = (range.end - load->begin) >> load->shift;

	if (G_LIKELY(bin < LOAD_BINS && (range.begin - load->begin) >> load->shift == bin))
		*(waits ? &load->bins[bin].waiting : &load->bins[bin].running) +=
			range_length(range);
	else
		load_spread(load, range, waits);
}
