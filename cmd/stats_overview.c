/* stats with no table: the diagnosis of one trace, or what changed between two. */
#include "cmd/fail_on.h"
#include "cmd/progress.h"
#include "cmd/stats.h"
#include "lib/write/changes_text.h"
#include "lib/write/overview_text.h"

/* The runs must outlive the overview. */
static struct overview *
make_overview(const struct invocation *run, size_t trace, struct analysis_options asked,
	      GPtrArray *runs, GError **err)
{
	struct query *query = cli_query(run, trace);
	g_autofree char *program = cli_program_line(run, trace);

	asked.top = 1;

	g_autoptr(Overview) overview = overview_begin(runs, query, asked, err);

	return overview && analysis_runs_observe(runs, query, NULL, err) &&
			       overview_finish(overview, program, err) &&
			       (overview->tables[OVERVIEW_STATES] ||
				query_need_switches(query, err))
		       ? g_steal_pointer(&overview)
		       : NULL;
}

bool
run_overview(struct invocation *run, const struct stats_settings *settings, GError **err)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GPtrArray) runs = analysis_runs_new();
	g_autoptr(Overview) overview = cli_open(run, overview_payloads(), err)
					       ? make_overview(run, 0, settings->options, runs, err)
					       : NULL;

	if (!overview)
		return false;
	progress_hide();

	struct table *states = overview->tables[OVERVIEW_STATES];
	const bool printed =
		format_is_for_people(settings->format)
			? overview_append(out, overview, settings->view, settings->format, err) &&
				  outfile_save(settings->output, out->str, out->len, err)
			: print_table(run, states ? states : overview->findings, settings, err);

	return printed && fail_on_check(settings->fail_on, overview, err);
}

/* Keeps only the tables, so that the trace's query can be retired. */
static bool
summarize(const struct invocation *run, size_t trace, const struct stats_settings *settings,
	  struct table **threads, struct diagnosed *diagnosed, GError **err)
{
	struct analysis_options asked = settings->options;
	g_autoptr(GPtrArray) runs = analysis_runs_new();

	asked.compares = true;
	asked.shown = &settings->view;

	g_autoptr(Overview) overview = make_overview(run, trace, asked, runs, err);

	if (!overview || !query_need_switches(cli_query(run, trace), err))
		return false;
	*threads = g_steal_pointer(&overview->tables[OVERVIEW_THREADS]);
	*diagnosed = (struct diagnosed){ g_steal_pointer(&overview->findings),
					 overview_ruled_out(overview),
					 cli_query(run, trace)->caps->has_wakeups };
	return true;
}

bool
run_changes(struct invocation *run, const struct stats_settings *settings, GError **err)
{
	struct table *threads[2] = { NULL };
	struct diagnosed diagnosed[2] = { 0 };
	g_autoptr(GString) out = g_string_new(NULL);
	bool done = cli_open(run, overview_payloads(), err);

	for (size_t i = 0; done && i < G_N_ELEMENTS(threads); i++) {
		done = summarize(run, i, settings, &threads[i], &diagnosed[i], err);
		query_retire(cli_query(run, i));
	}

	g_autoptr(Table) both = done ? compare_tables(run, threads[0], threads[1], err) : NULL;
	g_autoptr(View) view = both ? view_new(both, &settings->view, err) : NULL;

	if (view) {
		changes_append(out, both, &diagnosed[0], &diagnosed[1],
			       settings->format == FORMAT_MARKDOWN, settings->view.width);
		table_append(out, view, settings->format);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
		g_clear_pointer(&threads[i], table_free);
		g_clear_pointer(&diagnosed[i].findings, table_free);
	}
	progress_hide();
	return view && outfile_save(settings->output, out->str, out->len, err);
}
