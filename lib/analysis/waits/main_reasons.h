/* The reason for the largest part of each of some waits. */
#pragma once

#include "lib/analysis/waits/reason_sweep.h"
#include "lib/analysis/waits/worst_waits.h"

struct main_reason {
	struct reason reason;
	ticks time;
};

/* Returns one for each of `count` waits, for the caller to free. The log needs TYPES_OF_REASONS. */
struct main_reason *main_reasons_find(const struct query *query, const struct wait *waits,
				      size_t count, GError **err);
/* Appends such as ", 80 ms of it behind softirq TIMER", for a wait of this length. */
void append_main_reason(GString *out, const struct query *query, struct main_reason main,
			ticks length);
