/* What the files that fill a report share. Everyone else uses contents.h. */
#pragma once

#include "lib/analysis/overview/overview.h"
#include "render/report/contents.h"

#define WAITS_DRAWN 3
#define FURTHER_TABLES 7

/* What one trace's pass found. */
struct reported_trace {
	struct query *query;
	GPtrArray *runs;
	struct overview *overview;
	/* These are among the runs, until the pictures need their memory. */
	struct analysis_run *further[FURTHER_TABLES], *names, *latency, *profile;
	ticks longest_section;	      /* as a timeline_request has it */
	struct span_density *density; /* NULL in Markdown, and once the timeline has it */
	GPtrArray *waits; /* the moment of each of the worst waits, or NULL for one of no length */
	struct timeline *whole; /* one of the `timelines` */
};

struct reporting {
	const struct report_request *request;
	struct report *report;
	size_t count;
	struct reported_trace traces[MAX_REPORTED];
	GHashTable *notes;     /* that have been said */
	GPtrArray *timelines;  /* of the whole window, once report_timeline() has made them */
	struct table *changes; /* the largest so far, in a comparison */
};

/* contents_tables.c */

/* Begins every analysis that the report may show for a trace. */
bool report_begin_analyses(struct reporting *reporting, size_t trace, GError **err);
/* Adds the findings, the tables and the plots. */
bool report_tables(struct reporting *reporting, GError **err);

/* contents_moments.c */

/* Adds a trace's findings, with their moments and critical paths, and its worst waits' moments. */
bool report_findings(struct reporting *reporting, size_t trace, GError **err);
/* Returns for each row of the table of spans the moment of its longest span, or NULL. */
GPtrArray *report_span_moments(const struct reporting *reporting, const struct analysis_run *run,
			       const struct table *table);

/* contents_changes.c */

/* Notes the largest changes in a comparison of this analysis's tables, and adds "Changed most". */
void report_note_changes(struct reporting *reporting, const struct analysis *analysis,
			 const struct table *table);
/* Adds the largest of all those. */
void report_changes(const struct reporting *reporting);

/* contents_plots.c */

/* Adds the plots of each trace's finished run of latency_analysis, if it is not NULL. */
bool report_plots(const struct reporting *reporting, struct analysis_run *const *runs,
		  GError **err);

/* contents_flame.c */

/* Begins the flame graph's run for a trace. */
bool report_begin_flame(struct reporting *reporting, size_t trace, GError **err);
/* Adds the flame graph, if the traces have stacks. */
bool report_flame(const struct reporting *reporting, GError **err);

/* contents_timelines.c */

/* Adds the timeline of the whole window. */
bool report_timeline(struct reporting *reporting, GError **err);
/* Adds a close-up of each of the worst waits. */
bool report_worst_waits(const struct reporting *reporting, GError **err);
/* Gives each finding that has no picture a close-up, and keeps those that the page has room for. */
bool report_finding_pictures(const struct reporting *reporting, GError **err);

/* Returns "Before" or "After" in a comparison, and otherwise NULL. */
static inline const char *
side_of(const struct reporting *reporting, size_t trace)
{
	return reporting->count == 1 ? NULL : trace ? "After" : "Before";
}

/* Returns the same as the end of a name: "-before", "-after" or "". */
static inline const char *
side_suffix(const struct reporting *reporting, size_t trace)
{
	return reporting->count == 1 ? "" : trace ? "-after" : "-before";
}

/* Returns "-WHAT.svg", with the side in a comparison. */
static inline char *
picture_ending(const struct reporting *reporting, size_t trace, const char *what)
{
	return g_strconcat("-", what, side_suffix(reporting, trace), ".svg", NULL);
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
