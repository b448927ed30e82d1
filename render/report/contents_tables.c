/* The findings, tables and plots of a report. */
#include "lib/analysis/overview/summary.h"
#include "lib/analysis/table/compare.h"
#include "render/plot/plots.h"
#include "render/report/contents_parts.h"

#define WAITS_LISTED 20

/* A table that the overview does not have. */
struct further_table {
	const struct analysis *analysis;
	const char *heading;
	enum section section;
	kind_set kinds; /* of which the trace needs one */
};

static const struct further_table further_tables[] = {
	{ &threads_analysis, NULL, SECTION_THREADS, KINDS_ALL },
	{ &counters_analysis, "Counters", SECTION_THREADS, KIND(EVENT_COUNTER) },
	{ &sections_analysis, "Spans", SECTION_THREADS, KINDS_ALL },
	{ &locks_analysis, "Locks", SECTION_CAUSES, KINDS_LOCK | KINDS_SYSCALL },
	{ &syscalls_analysis, "System calls", SECTION_CAUSES, KIND(EVENT_SYSCALL_EXIT) },
	{ &cpus_analysis, NULL, SECTION_MACHINE, KINDS_SCHEDULER },
	{ &irqs_analysis, "Interrupts", SECTION_MACHINE, KINDS_INTERRUPT },
	{ &wakers_analysis, "Who wakes whom", SECTION_THREADS,
	  KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) },
};

/* A trace's runs are those of further_tables, then these, and then the overview's. */
enum {
	RUN_OF_NAMES = G_N_ELEMENTS(further_tables),
	RUN_OF_LATENCY,
};

bool
report_begin_analyses(struct reporting *reporting, size_t index, GError **err)
{
	struct reported_trace *trace = &reporting->traces[index];
	struct analysis_options options = reporting->request->options;

	options.in_report = true;
	options.top = WAITS_LISTED;
	for (size_t i = 0; i < G_N_ELEMENTS(further_tables); i++) {
		options.by = analysis_grouping(further_tables[i].analysis, reporting->count > 1);
		if (!analysis_runs_add(trace->runs, further_tables[i].analysis, trace->query,
				       options, err))
			return false;
	}
	return analysis_runs_add(trace->runs, &threads_analysis, trace->query,
				 (struct analysis_options){ .by = BY_NAME }, err) &&
	       analysis_runs_add(trace->runs, &latency_analysis, trace->query,
				 (struct analysis_options){ .by = BY_SYSTEM, .keeps_points = true },
				 err) &&
	       (trace->overview = overview_begin(trace->runs, trace->query, options, err));
}

static struct analysis_run *
run_of(const struct reporting *reporting, size_t trace, size_t index)
{
	return reporting->traces[trace].runs->pdata[index];
}

static const char *
side_of(const struct reporting *reporting, size_t trace)
{
	return reporting->count == 1 ? NULL : trace ? "After" : "Before";
}

/* `heading` may be NULL. Most tables have the same caveats, so each is said once. */
static void
add_table(const struct reporting *reporting, enum section section, const char *heading,
	  struct table *table)
{
	if (!table_rows(table))
		return;
	for (guint i = table->notes->len; i-- > 0;)
		if (!g_hash_table_add(reporting->notes, g_strdup(table->notes->pdata[i])))
			g_ptr_array_remove_index(table->notes, i);
	if (heading)
		report_add_text(reporting->report, section, BLOCK_HEADING, heading);
	report_add_table(reporting->report, section, table);
}

/* Takes each trace's table, and adds the one, or their comparison; nothing if any is NULL. */
static bool
add_tables(const struct reporting *reporting, enum section section, const char *heading,
	   struct table *tables[MAX_REPORTED], GError **err)
{
	g_autoptr(Table) first = tables[0];
	g_autoptr(Table) second = tables[1];

	if (!first || (reporting->count > 1 && !second))
		return true;

	g_autoptr(Table) table =
		second ? table_compare(first, second, err) : g_steal_pointer(&first);

	if (table)
		add_table(reporting, section, heading, table);
	return table;
}

static bool
add_finished(const struct reporting *reporting, const struct further_table *further, GError **err)
{
	struct table *tables[MAX_REPORTED] = { NULL };

	for (size_t i = 0; i < reporting->count; i++) {
		tables[i] = analysis_finish(
			run_of(reporting, i, (size_t)(further - further_tables)), err);
		if (!tables[i]) {
			g_clear_pointer(&tables[0], table_free);
			return false;
		}
	}
	return add_tables(reporting, further->section, further->heading, tables, err);
}

/* Adds a table. If it fails, as with too many rows, the report gets a warning instead. */
static void
add_further(const struct reporting *reporting, const struct further_table *further)
{
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < reporting->count; i++)
		if (!(reporting->traces[i].query->caps->kinds & further->kinds))
			return;
	if (add_finished(reporting, further, &error))
		return;

	g_autofree char *text = g_strdup_printf("The report has no %s table: %s",
						further->analysis->name, error->message);

	report_add_text(reporting->report, further->section, BLOCK_WARNING, text);
	reporting->request->warn(text);
}

static void
add_caveats(const struct reporting *reporting, const struct table *threads)
{
	for (size_t i = 0; threads && i < threads->notes->len; i++) {
		report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_NOTE,
				threads->notes->pdata[i]);
		g_hash_table_add(reporting->notes, g_strdup(threads->notes->pdata[i]));
	}
}

/* Adds a warning of damage, since the report's readers never saw the error message. */
static void
add_damage(const struct reporting *reporting, size_t trace)
{
	g_autoptr(GError) damage = NULL;

	if (query_check(reporting->traces[trace].query, &damage))
		return;

	g_autofree char *text = g_strconcat(
		"The trace is damaged, and this is what could be read. ", damage->message, NULL);

	report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_WARNING, text);
}

static void
add_findings(const struct reporting *reporting, size_t trace)
{
	struct overview *overview = reporting->traces[trace].overview;

	if (side_of(reporting, trace))
		report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_HEADING,
				side_of(reporting, trace));
	report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_NOTE, overview->headline);
	if (table_rows(overview->findings))
		report_add(reporting->report, SECTION_FINDINGS,
			   (struct block){ .kind = BLOCK_FINDINGS,
					   .table = g_steal_pointer(&overview->findings) });
	add_damage(reporting, trace);
	add_caveats(reporting, overview->tables[OVERVIEW_THREADS]);
	g_clear_pointer(&overview->tables[OVERVIEW_THREADS], table_free);
}

static bool
add_plot(const struct reporting *reporting, size_t trace, struct plotting plotting,
	 enum plot_kind kind, const struct bins *bins, GError **err)
{
	struct block block = {
		.kind = BLOCK_PICTURE,
		.text = picture_ending(reporting, trace,
				       kind == PLOT_HISTOGRAM ? "histogram" : "heatmap"),
	};
	const char *side = side_of(reporting, trace);
	g_autofree char *title = g_strconcat(
		kind == PLOT_HISTOGRAM ? "How long threads waited for a CPU" : "When they waited",
		side ? ": " : NULL, side, NULL);
	bool drawn = true;

	for (size_t size = 0; drawn && size < picture_sizes(reporting); size++) {
		plotting.style = style_of_size(size);
		plotting.style.title = title;
		block.svg[size] = plot_draw(&plotting, kind, bins, err);
		drawn = block.svg[size];
	}
	report_add(reporting->report, SECTION_LATENCY, block);
	return drawn;
}

/* Adds the plots, and leaves the table in *table, if the trace has any waits. */
static bool
plot_latency(const struct reporting *reporting, size_t trace, struct table **table, GError **err)
{
	struct analysis_run *run = run_of(reporting, trace, RUN_OF_LATENCY);
	const struct plotting plotting = { .run = run };

	if (!reporting->traces[trace].overview->tables[OVERVIEW_WAITS])
		return true;

	g_autoptr(Table) waits = analysis_finish(run, err);

	if (!waits || !series_count(run->points.series))
		return waits;
	/* The histogram is drawn instead. */
	if (waits->figure)
		g_string_free(g_steal_pointer(&waits->figure), TRUE);
	*table = g_steal_pointer(&waits);

	g_autoptr(Bins) bins = plot_bins(&plotting, PLOT_HEAT_MAP, err);

	return bins && add_plot(reporting, trace, plotting, PLOT_HISTOGRAM, bins, err) &&
	       add_plot(reporting, trace, plotting, PLOT_HEAT_MAP, bins, err);
}

/* Adds the latency plots and table. In a comparison, the table is among the findings. */
static bool
add_latency(const struct reporting *reporting, GError **err)
{
	struct table *tables[MAX_REPORTED] = { NULL };
	bool plotted = true;

	for (size_t i = 0; plotted && i < reporting->count; i++)
		plotted = plot_latency(reporting, i, &tables[i], err);
	if (reporting->count == 1)
		return add_tables(reporting, SECTION_LATENCY, NULL, tables, NULL) && plotted;
	return add_tables(reporting, SECTION_FINDINGS, "How the waits for a CPU changed", tables,
			  plotted ? err : NULL) &&
	       plotted;
}

static bool
add_overview_tables(const struct reporting *reporting, GError **err)
{
	struct table *causes[MAX_REPORTED] = { NULL }, *states[MAX_REPORTED] = { NULL };

	for (size_t i = 0; i < reporting->count; i++) {
		struct overview *overview = reporting->traces[i].overview;

		if (overview->tables[OVERVIEW_WAITS])
			add_table(reporting, SECTION_WAITS,
				  side_of(reporting, i) ? side_of(reporting, i) : "The longest",
				  overview->tables[OVERVIEW_WAITS]);
		causes[i] = g_steal_pointer(&overview->tables[OVERVIEW_CAUSES]);
		states[i] = g_steal_pointer(&overview->tables[OVERVIEW_STATES]);
	}

	const bool added = add_tables(reporting, SECTION_CAUSES, NULL, causes, err);

	return add_tables(reporting, SECTION_STATES, NULL, states, added ? err : NULL) && added;
}

/* Adds the threads by name, if that table is at most half as long as the one by thread. */
static bool
add_names(const struct reporting *reporting, GError **err)
{
	g_autoptr(Table) names = analysis_finish(run_of(reporting, 0, RUN_OF_NAMES), err);

	if (names && 2 * table_rows(names) <= summary_of(reporting->traces[0].query).threads)
		add_table(reporting, SECTION_THREADS, "By name", names);
	return names;
}

bool
report_tables(const struct reporting *reporting, GError **err)
{
	bool have_threads = true;

	for (size_t i = 0; i < reporting->count; i++) {
		have_threads &= query_need_switches(reporting->traces[i].query, NULL);
		add_findings(reporting, i);
	}
	if (!add_latency(reporting, err) || !add_overview_tables(reporting, err))
		return false;
	if (have_threads && (!add_finished(reporting, further_tables, err) ||
			     (reporting->count == 1 && !add_names(reporting, err))))
		return false;
	for (size_t i = 1; have_threads && i < G_N_ELEMENTS(further_tables); i++)
		add_further(reporting, &further_tables[i]);
	return true;
}
