#include "cmd/stats.h"

#include "cmd/fail_on.h"
#include "cmd/offcpu_options.h"
#include "cmd/progress.h"
#include "cmd/section_options.h"
#include "cmd/usage_hints.h"
#include "lib/analysis/table/compare.h"
#include "lib/analysis/table/fail_if.h"
#include "lib/base/put.h"
#include "render/plot/plots.h"

static const struct option_spec options[] = {
	{ "format", 0, TABLE_FORMATS, "CSV and JSON have all columns, in whole nanoseconds",
	  set_choice, offsetof(struct stats_settings, format) },
	{ "sort", 0, "COLUMN[:asc|:desc]", "by this column; amounts go from the largest down",
	  set_text, offsetof(struct stats_settings, view.sort) },
	{ "top", 0, "N", "only the first N rows, or 0 for all; text has 20, waits and sleeps 100",
	  set_count, offsetof(struct stats_settings, view.top) },
	{ "columns", 0, "A,B,...|all", "these columns, in this order", set_text,
	  offsetof(struct stats_settings, view.columns) },
	{ "by", 0, GROUPINGS, "a row for each of these", set_choice,
	  offsetof(struct stats_settings, options.by) },
	{ "output", 'o', "PATH", "write the table there, not to standard output", set_text,
	  offsetof(struct stats_settings, output) },
	{ "fail-if", 0, "LIMIT", "as in 'wait_max>2ms': print the rows that offend and exit 3",
	  add_text, offsetof(struct stats_settings, limits) },
	{ "fail-on", 0, "KIND,...", "with no TABLE: exit 3 on a finding of such a kind, or of any",
	  set_finding_kinds, offsetof(struct stats_settings, fail_on) },
	{ "plot", 'p', "BASENAME", "latency, integer, completion: write BASENAME*.svg and .data",
	  set_text, offsetof(struct stats_settings, plot_basename) },
	SECTION_OPTIONS(offsetof(struct stats_settings, options.sections.globs)),
	OFFCPU_OPTIONS(offsetof(struct stats_settings, options)),
	{ 0 },
};

static void
explain(GString *help)
{
	g_string_append(help, "\nWith no TABLE, a diagnosis. With two -f, each figure before and "
			      "after.\n\nTables:\n");
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		g_autofree char *term =
			g_strjoin(" ", (*analysis)->name, (*analysis)->operands, NULL);

		help_append_entry(help, term, (*analysis)->purpose);
	}
}

static void
list_tables(void (*offer)(void *self, const char *word), void *self)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		offer(self, (*analysis)->name);
}

static bool
no_such_table(const char *name, GError **err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*analysis)->name);
	return misuse(err, "stats: no table \"%s\"; there are %s", name, names->str);
}

static bool
choose_grouping(const struct analysis *analysis, enum grouping *chosen, bool compares, GError **err)
{
	if (*chosen == BY_UNSET) {
		*chosen = analysis_grouping(analysis, compares);
		return true;
	}
	if (analysis->groupings & GROUPING(*chosen))
		return true;

	g_auto(GStrv) words = g_strsplit(GROUPINGS, "|", 0);
	g_autoptr(GString) allowed = g_string_new(NULL);

	for (enum grouping by = 0; by < BY_UNSET; by++)
		if (analysis->groupings & GROUPING(by))
			g_string_append_printf(allowed, "%s%s", allowed->len ? "|" : "", words[by]);
	return misuse(err, "stats %s takes %s --by%s%s", analysis->name,
		      allowed->len ? "only" : "no", allowed->len ? " " : "", allowed->str);
}

static bool
check_request(const struct invocation *run, const struct analysis *analysis,
	      struct stats_settings *settings, GError **err)
{
	if (run->operands->len > 1 + analysis->operand_count)
		return explain_stray_word(run, 1 + analysis->operand_count, err);
	if (MAX(run->operands->len, 1) < 1 + analysis->operand_count)
		return misuse(err, "usage: evtranalyze -f TRACE stats %s%s%s", analysis->name,
			      analysis->operands ? " " : "",
			      analysis->operands ? analysis->operands : "");
	if (settings->plot_basename && (!analysis->plots.kinds || run->paths->len > 1))
		return misuse(err,
			      "-p draws the latency, integer or completion table of one trace");
	if (settings->options.sections.globs.begin && analysis != &sections_analysis)
		return misuse(err, "--begin and --end are for `stats spans`");
	for (size_t i = 0; settings->limits && i < settings->limits->len; i++)
		if (!fail_if_is_valid(g_ptr_array_index(settings->limits, i), err))
			return false;
	if (analysis->operand_count)
		settings->options.operands = (const char *const *)run->operands->pdata + 1;
	return choose_grouping(analysis, &settings->options.by, run->paths->len > 1, err);
}

/* Runs the analysis on one trace, and draws its plots if they are asked for. */
static struct table *
analyse(const struct invocation *run, size_t trace, const struct analysis *analysis,
	const struct stats_settings *settings, GError **err)
{
	struct query *query = cli_query(run, trace);
	g_autoptr(AnalysisRun) one = analysis_begin(analysis, query, &settings->options, err);
	g_autoptr(Table) table =
		one && query_run(query, &one->observer, 1, err) ? analysis_finish(one, err) : NULL;
	g_autofree char *command = cli_command_without_output(run, NULL);
	const struct plotting plotting = { one, .style = { .width = STYLE_DEFAULT_WIDTH,
							   .command = command } };

	if (table && settings->plot_basename &&
	    !plots_write(&plotting, settings->plot_basename, settings->outputs, err))
		return NULL;
	return g_steal_pointer(&table);
}

struct table *
compare_tables(const struct invocation *run, const struct table *before, const struct table *after,
	       GError **err)
{
	struct table *both = table_compare(before, after, err);

	if (both)
		table_note(both, "Before is %s, and after is %s.", cli_query(run, 0)->path,
			   cli_query(run, 1)->path);
	return both;
}

static struct table *
compare_traces(const struct invocation *run, const struct analysis *analysis,
	       const struct stats_settings *settings, GError **err)
{
	g_autoptr(Table) first = analyse(run, 0, analysis, settings, err);

	/* Two traces' threads need not be in memory together. */
	query_retire(cli_query(run, 0));

	g_autoptr(Table) second = first ? analyse(run, 1, analysis, settings, err) : NULL;

	query_retire(cli_query(run, 1));
	return second ? compare_tables(run, first, second, err) : NULL;
}

bool
print_table(const struct invocation *run, struct table *table,
	    const struct stats_settings *settings, GError **err)
{
	if (settings->format == FORMAT_CSV && !table->compares)
		table_name_trace(table, cli_query(run, 0)->path);

	g_autoptr(View) view = view_new(table, &settings->view, err);
	struct outfile *out =
		view ? outfile_set_open(settings->outputs, settings->output, err) : NULL;

	progress_hide();
	/* The plots go first if the table is piped, since head(1) may end the program. */
	if (!out || (outfile_is_direct(settings->output) &&
		     !outfile_set_commit_except(settings->outputs, out, err)))
		return false;
	return table_write(out, view, settings->format, err) &&
	       outfile_set_commit(settings->outputs, err);
}

/* Prints the whole table if every limit holds, and otherwise the rows that offend. */
static bool
print_within_limits(const struct invocation *run, struct table *table,
		    struct stats_settings settings, GError **err)
{
	g_autofree bool *offends = g_new0(bool, table_rows(table) + 1);
	g_autoptr(GString) passed = g_string_new(NULL);

	for (size_t i = 0; settings.limits && i < settings.limits->len; i++) {
		const char *limit = g_ptr_array_index(settings.limits, i);
		size_t count;

		if (!fail_if_apply(limit, table, offends, &count, err))
			return false;
		if (count) {
			g_string_append_printf(passed, "%s%s in ", passed->len ? ", and " : "",
					       limit);
			append_counted(passed, count, "row", "rows");
			settings.view.rows = offends;
		}
	}
	if (!print_table(run, table, &settings, err))
		return false;
	if (passed->len)
		error_set(err, ERROR_LIMIT, "limit exceeded: %s", passed->str);
	return !passed->len;
}

static bool
run_table(struct invocation *run, const struct analysis *analysis, struct stats_settings *settings,
	  GError **err)
{
	if (!check_request(run, analysis, settings, err) ||
	    !cli_open(run, analysis->observer.payloads, err))
		return false;
	settings->options.compares = run->queries->len > 1;
	settings->options.keeps_points = settings->plot_basename;
	settings->options.shown = &settings->view;
	settings->options.limits = settings->limits;
	/* A comparison and a limit need every row. */
	settings->options.view =
		run->queries->len == 1 && !settings->limits ? &settings->view : NULL;

	g_autoptr(Table) table = run->queries->len == 1
					 ? analyse(run, 0, analysis, settings, err)
					 : compare_traces(run, analysis, settings, err);

	if (table && settings->limits && !table_rows(table) &&
	    (analysis == &threads_analysis || analysis == &processes_analysis))
		return fail(err,
			    "--fail-if: no thread is selected there, so nothing can be checked");
	return table && print_within_limits(run, table, *settings, err);
}

/* With no TABLE, an option about a table's rows selects the threads table, not the overview. */
static bool
wants_overview(const struct invocation *run, const struct stats_settings *settings)
{
	return !run->operands->len && !settings->limits && !settings->plot_basename &&
	       settings->options.by == BY_UNSET && !settings->view.sort && !settings->view.columns;
}

static bool
run_parsed(struct invocation *run, struct stats_settings *settings, GError **err)
{
	const char *name =
		run->operands->len ? g_ptr_array_index(run->operands, 0) : threads_analysis.name;
	const struct analysis *analysis = analysis_find(name);

	if (!section_options_check(settings->options.sections.globs, err))
		return false;
	run->hides_folders = settings->format == FORMAT_MARKDOWN;
	settings->view.for_people = format_is_for_people(settings->format);
	settings->view.width = cli_terminal_width(settings->output);
	settings->options.has_limits = settings->limits != NULL;
	/* A limit is held against every row, and --top only shortens what is printed. */
	settings->options.top = settings->limits ? 0 : settings->view.top;
	if (settings->options.top == TOP_UNSET && settings->view.for_people && !settings->view.sort)
		settings->options.top = ROWS_FOR_PEOPLE;
	if (wants_overview(run, settings) && run->paths->len <= 1)
		return run_overview(run, settings, err);
	if (settings->fail_on)
		return misuse(
			err,
			"--fail-on is for the findings of one trace; use --fail-if with a table");
	if (wants_overview(run, settings) && settings->view.for_people)
		return run_changes(run, settings, err);
	return analysis ? run_table(run, analysis, settings, err) : no_such_table(name, err);
}

static bool
run_stats(struct invocation *run, GError **err)
{
	g_autoptr(OutfileSet) outputs = outfile_set_new();
	struct stats_settings settings = {
		.view.top = TOP_UNSET, .options.by = BY_UNSET, .output = "-", .outputs = outputs
	};
	const bool done = cli_parse(run, &settings, err) && run_parsed(run, &settings, err);

	offcpu_options_clear(&settings.options);
	g_clear_pointer(&settings.limits, g_ptr_array_unref);
	return done;
}

const struct command stats_command = {
	.name = "stats",
	.operands = "[TABLE]",
	.purpose = "give the numbers: where the time went, and why",
	.examples =
		"evtranalyze -f trace.dat stats\n"
		"evtranalyze -f trace.dat stats threads --sort wait_max --top 5\n"
		"evtranalyze -f trace.dat stats causes --thread postgres --max-sleep 5ms\n"
		"evtranalyze -f before.dat -f after.dat stats latency --fail-if 'p99_change>1ms'\n"
		"evtranalyze -f trace.evtr stats completion io Start Done",
	.options = options,
	.explain = explain,
	.list_operands = list_tables,
	.max_operands = 4,
	.max_traces = 2,
	.run = run_stats,
};
