/* Scales a multiplexed counter, which may have been counting for only part of the time. */
#pragma once

#include "lib/record/counters.h"
#include "lib/record/track_table.h"

/*
 * Returns the growth from `before` to `now`, scaled if need be. If too little of that time was
 * counted it is unknown, unless this is the `last` reading: then the thread's lifetime rate is
 * used.
 */
struct amount scale_growth(struct counter_reading before, struct counter_reading now, int sets,
			   bool last);
