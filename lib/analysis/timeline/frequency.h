/* Each CPU's frequency, as a lane whose levels are in GHz. */
#pragma once

#include "lib/analysis/timeline/timeline.h"

#define KHZ_PER_GHZ 1e6

struct power_span;

/* Adds a time at one frequency to its CPU's row. `self` is a struct builder. */
void frequency_add(void *self, const struct power_span *span);
/* Gives all the timelines in an array one scale of frequency. */
void frequency_share_scale(const GPtrArray *timelines);
/* Returns a frequency as interned text, such as "1.71 GHz" or "300 MHz". */
const char *frequency_text(double khz);
