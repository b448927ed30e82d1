/* The results of causes_analysis, for callers that need more than its table. */
#pragma once

#include "lib/analysis/analysis.h"

#define TOP_CAUSES 3

struct top_cause {
	name_id name; /* 0 after the last */
	ticks time;
	double percent; /* of its group's time off the CPU; negative if there was none */
};

/* Returns the TOP_CAUSES causes with the most time, longest first. */
const struct top_cause *causes_top(const struct analysis_run *run);
