/* What a counter's readings come to, when it may have been counting for only part of the time. */
#pragma once

#include "lib/record/meters.h"
#include "lib/record/track_table.h"

/*
 * The growth from `before` to `now`. If too little of that time was counted to go by, it is
 * unknown, unless this is the `last` reading: then the rate of the thread's whole life stands in.
 */
struct amount estimate_growth(struct reading before, struct reading now, int turns, bool last);
