/*
 * Writes a table like cputrack's: a line for each tick of a thread, and each fork, exec and exit.
 */
#pragma once

#include "lib/record/counter_list.h"

/* An amount of a counter. A zeroed one is unknown. */
struct amount {
	uint64_t value;
	bool known, scaled;
};

struct track_table {
	const struct counter_list *list;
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

/* Appends the line of column names to `table->text`. */
void track_table_heading(const struct track_table *table);
/* Appends a row to `table->text`. */
void track_table_add(const struct track_table *table, const struct track_row *row);
