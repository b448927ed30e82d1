/* What a finished run of causes_analysis found, for those who need more than its table. */
#pragma once

#include "lib/analysis/analysis.h"

#define TOP_CAUSES 3

struct top_cause {
	name_id name; /* 0 after the last */
	ticks time;
	double percent; /* of its group's time off the CPU; negative if there was none */
};

/* Returns TOP_CAUSES of them, those with the most time first. */
const struct top_cause *causes_top(const struct analysis_run *run);
