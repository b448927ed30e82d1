/* What the tables of `stats` share with its diagnosis. */
#pragma once

#include "cmd/cli.h"
#include "lib/analysis/analysis.h"
#include "lib/write/tables.h"

struct stats_settings {
	enum table_format format;
	struct view_request view;
	struct analysis_options options;
	GPtrArray *limits;
	unsigned fail_on; /* a bit for each enum finding_kind */
	const char *plot_basename, *output;
	struct outfile_set *outputs; /* the plots and the table */
};

/* stats.c */

/* Writes a table where and how the settings say. */
bool print_table(const struct invocation *run, struct table *table,
		 const struct stats_settings *settings, GError **err);
/* Joins the tables of the two traces. */
struct table *compare_tables(const struct invocation *run, const struct table *before,
			     const struct table *after, GError **err);

/* stats_overview.c */

/* Diagnoses one trace. */
bool run_overview(struct invocation *run, const struct stats_settings *settings, GError **err);
/* Says what changed between two traces. */
bool run_changes(struct invocation *run, const struct stats_settings *settings, GError **err);
