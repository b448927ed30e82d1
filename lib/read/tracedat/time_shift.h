/* Applies the TIME_SHIFT option, which converts a guest's timestamps to its host's clock. */
#pragma once

#include <glib.h>

#include "lib/base/cursor.h"

/* A zeroed one shifts nothing. */
struct time_shift {
	GPtrArray *cpus; /* for each CPU, a GArray of its samples in time order */
	bool interpolates;
};

/* Reads the option's value. It returns false, and shifts nothing, if the value is damaged. */
bool time_shift_read(struct time_shift *shift, struct cursor value);
/* Frees the samples, and leaves a shift that shifts nothing. */
void time_shift_clear(struct time_shift *shift);
/* Returns the host's time for a timestamp of this CPU. The option must have been read. */
uint64_t time_shift_apply(const struct time_shift *shift, uint16_t cpu, uint64_t time);
