/* From traces to timelines. */
#pragma once

#include "lib/analysis/sections/request.h"
#include "lib/analysis/timeline/timeline.h"
#include "lib/analysis/waits/worst_waits.h"

#define TIMELINE_MAX_TOP 1000
#define TOP_DEFAULT UINT_MAX

struct timeline_request {
	/*
	 * timeline_plot_width() gives one for each pixel. Ask for a multiple of that to get finer
	 * detail, which draws as the same picture. Very many rows get fewer than were asked for.
	 */
	unsigned columns;
	size_t max_cells; /* rows times columns, which bounds the memory; 0 for the usual */
	bool keeps_all; /* every span is a piece, however narrow; memory then follows the events */
	unsigned top;	/* rows of threads, or of entities; or TOP_DEFAULT */
	enum row_unit grouping;
	const char *sort;	   /* "run", "wait" or a statemap's state; may be NULL */
	const GPtrArray *marks;	   /* events to mark, as `show -f` names them; may be NULL */
	const GPtrArray *counters; /* their names; may be NULL */
	struct section_globs sections;
	ticks longest_section; /* in the whole trace, which spares a close-up the log; may be 0 */
	/* NULL, or for each query a wait to zoom to. That picture is of all the threads. */
	const struct wait *focus;
	/* NULL, or for each query the threads that must be among the `top`. Not for UNIT_CGROUP. */
	GPtrArray *const *wanted;
	/* NULL, or for each query a timeline whose colours to take. The rows are then threads. */
	struct timeline *const *wholes;
};

/* Tells whether `sort` is one of the keys for threads, and so not a state. */
bool timeline_sorts_threads(const char *sort);
/* Returns the payloads that the queries must be opened with. */
kind_set timeline_payloads(const struct timeline_request *request);
/* Returns an observer that makes a pass keep, in the span log, what the timeline is drawn from. */
struct observer timeline_observer(const struct timeline_request *request);

/*
 * Returns an array that owns a struct timeline for each query's window, all on one time scale and
 * with shared colours. A query that has had a pass with timeline_observer() needs no other.
 */
GPtrArray *timelines_build(struct query *const *queries, size_t count,
			   const struct timeline_request *request, GError **err);
