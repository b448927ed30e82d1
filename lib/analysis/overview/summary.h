/* What a trace is, how much it holds, and what it lacks. */
#pragma once

#include "lib/analysis/table/table.h"
#include "lib/query/query.h"

/* Of the last pass. */
struct summary {
	size_t cpus; /* that have events */
	size_t threads;
	ticks busy, idle, unknown; /* over those CPUs */
	ticks selected;		   /* the busy time that was the selected threads' */
	bool knows_busy;	   /* so that busy can be set against idle */
};

struct summary summary_of(const struct query *query);
/* The same and more, as one row. */
struct table *summary_table(const struct query *query);
/* "trace.dat (v7, zstd)". */
char *summary_format_text(const struct query *query);
/* "4 CPUs, 54 threads, 3,573 switches". */
char *summary_size_text(const struct query *query);
/* "12.1 ms of CPU time (0.2%)". */
char *summary_unknown_text(const struct query *query);
