/* What goes into a report. */
#pragma once

#include "cmd/cli.h"
#include "lib/analysis/analysis.h"
#include "render/report/report.h"

#define MAX_REPORTED 2

struct reporting {
	const struct invocation *run;
	struct report *report;
	struct analysis_options asking;
	GHashTable *notes;	     /* that have been said */
	GArray *worst[MAX_REPORTED]; /* each trace's waits, which report_tables() adds to */
};

/* In this order: the last drops the queries' windows and their choice of threads. */
bool report_tables(const struct reporting *reporting, GError **err);
bool report_timeline(const struct reporting *reporting, GError **err);
bool report_worst_waits(const struct reporting *reporting, GError **err);

/* `command` on one trace, with the report's filters; with its interval too, if `windowed`. */
char *report_command_line(const struct invocation *run, size_t trace, const char *command,
			  bool windowed);
/* "-WHAT.svg", with "-before" or "-after" in a comparison. */
char *picture_ending(const struct invocation *run, size_t trace, const char *what);

static inline size_t
picture_sizes(const struct reporting *reporting)
{
	return reporting->report->is_page ? PICTURE_SIZES : 1;
}

static inline struct style
style_of_size(size_t size)
{
	return (struct style){ .width = size == PICTURE_WIDE ? STYLE_DEFAULT_WIDTH
							     : STYLE_MIN_WIDTH };
}
