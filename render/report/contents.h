/* What goes into a report. */
#pragma once

#include "lib/analysis/analysis.h"
#include "render/report/report.h"

struct report_request {
	size_t traces;
	struct query *queries[MAX_REPORTED];
	const char *programs[MAX_REPORTED]; /* for each trace, a command line up to the command */
	const char *title;		    /* may be NULL */
	struct analysis_options options;
	void (*warn)(const char *text); /* is called for each table that had to be left out */
};

/* Returns the payloads that the queries must be opened with. */
kind_set report_payloads(void);
/* Gives each trace one pass, and fills the report. */
bool report_fill(struct report *report, const struct report_request *request, GError **err);
