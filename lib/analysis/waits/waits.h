/* The results of waits_analysis, for callers that need more than its table. */
#pragma once

#include "lib/analysis/analysis.h"
#include "lib/analysis/waits/main_reasons.h"

struct found_waits {
	const struct wait *waits;	   /* longest first */
	const struct main_reason *reasons; /* of each */
	size_t count;
};

/* Returns the worst waits of a finished run. They last as long as the run. */
struct found_waits waits_found(const struct analysis_run *run);
