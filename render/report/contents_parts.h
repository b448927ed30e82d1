/* What the files that fill a report share. Everyone else uses contents.h. */
#pragma once

#include "lib/analysis/overview/overview.h"
#include "render/report/contents.h"

/* What one trace's pass found. */
struct reported_trace {
	struct query *query;
	GPtrArray *runs;
	struct overview *overview;
	struct analysis_run *profile; /* one of the runs, until report_flame() */
};

struct reporting {
	const struct report_request *request;
	struct report *report;
	size_t count;
	struct reported_trace traces[MAX_REPORTED];
	GHashTable *notes; /* that have been said */
};

/* contents_tables.c */

/* Begins every analysis that the report may show for a trace. */
bool report_begin_analyses(struct reporting *reporting, size_t trace, GError **err);
/* Adds the findings, the tables and the plots. */
bool report_tables(const struct reporting *reporting, GError **err);

/* contents_flame.c */

/* Adds the flame graph's run after a trace's other runs. */
bool report_begin_flame(struct reporting *reporting, size_t trace, GError **err);
/* Adds the flame graph, if the traces have stacks, and removes its runs. */
bool report_flame(const struct reporting *reporting, GError **err);

/* contents_timelines.c */

/* Adds the timeline of the whole window. */
bool report_timeline(const struct reporting *reporting, GError **err);
/* Adds a close-up of each of the worst waits. */
bool report_worst_waits(const struct reporting *reporting, GError **err);

/* Returns "-WHAT.svg", with "-before" or "-after" in a comparison. */
static inline char *
picture_ending(const struct reporting *reporting, size_t trace, const char *what)
{
	return g_strconcat("-", what,
			   reporting->count == 1 ? ""
			   : trace		 ? "-after"
						 : "-before",
			   ".svg", NULL);
}

/* Returns in how many sizes each picture is drawn. */
static inline size_t
picture_sizes(const struct reporting *reporting)
{
	return reporting->report->is_page ? PICTURE_SIZES : 1;
}

/* Returns the style of one of those. */
static inline struct style
style_of_size(size_t size)
{
	return (struct style){ .width = size == PICTURE_WIDE ? STYLE_DEFAULT_WIDTH
							     : STYLE_MIN_WIDTH };
}
