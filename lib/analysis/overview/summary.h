/* What a trace is, how much it holds, and what it lacks. */
#pragma once

#include "lib/analysis/table/table.h"
#include "lib/query/query.h"

/* The totals of the last pass. */
struct summary {
	size_t cpus; /* that have events */
	size_t threads;
	ticks busy, idle, unknown; /* over those CPUs */
	ticks selected;		   /* the busy time that was the selected threads' */
	bool knows_busy;	   /* so that busy can be set against idle */
};

/* Adds up the totals. */
struct summary summary_of(const struct query *query);
/* Makes a table of one row, with those totals and what the trace says of itself. */
struct table *summary_table(const struct query *query);
/* Returns a new string such as "trace.dat (v7, zstd)". */
char *summary_format_text(const struct query *query);
/* Returns a new string such as "4 CPUs, 54 threads, 3,573 switches". */
char *summary_size_text(const struct query *query);
/* Returns a new string such as "12.1 ms of CPU time (0.2%)". */
char *summary_unknown_text(const struct query *query);
