/* cputrack's table: a line for each tick of each thread, and for each birth, exec and exit. */
#pragma once

#include "lib/record/plan.h"

/* So much of a counter. All zeros is unknown. */
struct amount {
	uint64_t value;
	bool known, scaled;
};

struct track_table {
	const struct plan *plan;
	ticks start;
	GString *text; /* lines that are not yet written out */
};

struct track_row {
	ticks time;
	pid_t pid, tid; /* 0 where there is none */
	const char *event;
	const struct amount *amounts; /* one for each counter, or NULL */
	const char *remark;	      /* any bytes, or NULL */
};

void track_table_heading(const struct track_table *table);
void track_table_add(const struct track_table *table, const struct track_row *row);
