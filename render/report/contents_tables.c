/* The findings, tables and plots of a report. Most tables cost a pass, so none is asked in vain. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/overview/overview.h"
#include "lib/analysis/overview/summary.h"
#include "lib/analysis/table/compare.h"
#include "render/plot/plots.h"
#include "render/report/contents.h"

#define WAITS_LISTED 20

struct tabling {
	const struct reporting *reporting;
	struct report *report;
	size_t traces;
	struct overview *overviews[MAX_REPORTED];
	bool have_threads; /* every trace does */
};

/* A table that the overview does not have. */
struct extra {
	const struct analysis *analysis;
	const char *heading;
	enum section section;
	kind_set kinds; /* of which the trace needs one */
};

static const struct extra extras[] = {
	{ &counters_analysis, "Counters", SECTION_THREADS, KIND(EVENT_COUNTER) },
	{ &locks_analysis, "Locks", SECTION_CAUSES, KINDS_LOCK | KINDS_SYSCALL },
	{ &syscalls_analysis, "System calls", SECTION_CAUSES, KIND(EVENT_SYSCALL_EXIT) },
	{ &cpus_analysis, NULL, SECTION_MACHINE, KINDS_SCHEDULER },
	{ &irqs_analysis, "Interrupts", SECTION_MACHINE, KINDS_INTERRUPT },
	{ &wakers_analysis, "Who wakes whom", SECTION_THREADS,
	  KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) },
};

static struct query *
query_of(const struct tabling *tabling, size_t trace)
{
	return cli_query(tabling->reporting->run, trace);
}

static const char *
side_of(const struct tabling *tabling, size_t trace)
{
	return tabling->traces == 1 ? NULL : trace ? "After" : "Before";
}

/* `heading` may be NULL. Most tables have the same caveats, so each is said once. */
static void
add_table(const struct tabling *tabling, enum section section, const char *heading,
	  struct table *table)
{
	if (!table_rows(table))
		return;
	for (guint i = table->notes->len; i-- > 0;)
		if (!g_hash_table_add(tabling->reporting->notes, g_strdup(table->notes->pdata[i])))
			g_ptr_array_remove_index(table->notes, i);
	if (heading)
		report_add_text(tabling->report, section, BLOCK_HEADING, heading);
	report_add_table(tabling->report, section, table);
}

/* Takes each trace's table, and adds the one, or their comparison; nothing if any is NULL. */
static bool
add_tables(const struct tabling *tabling, enum section section, const char *heading,
	   struct table *tables[MAX_REPORTED], GError **err)
{
	g_autoptr(Table) first = tables[0];
	g_autoptr(Table) second = tables[1];

	if (!first || (tabling->traces > 1 && !second))
		return true;

	g_autoptr(Table) table =
		second ? table_compare(first, second, err) : g_steal_pointer(&first);

	if (table)
		add_table(tabling, section, heading, table);
	return table;
}

static bool
add_answer(const struct tabling *tabling, const struct extra *extra, GError **err)
{
	struct table *tables[MAX_REPORTED] = { NULL };
	struct analysis_options asking = tabling->reporting->asking;

	asking.by = analysis_grouping(extra->analysis, tabling->traces > 1);
	for (size_t i = 0; i < tabling->traces; i++) {
		tables[i] = extra->analysis->answer(query_of(tabling, i), &asking, err);
		if (!tables[i]) {
			g_clear_pointer(&tables[0], table_free);
			return false;
		}
	}
	return add_tables(tabling, extra->section, extra->heading, tables, err);
}

/* One table that cannot be had, as when it has too many rows, is no reason to have no report. */
static void
add_extra(const struct tabling *tabling, const struct extra *extra)
{
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < tabling->traces; i++)
		if (!(trace_caps(query_sched(query_of(tabling, i)))->kinds & extra->kinds))
			return;
	if (add_answer(tabling, extra, &error))
		return;

	g_autofree char *text = g_strdup_printf("The report has no %s table: %s",
						extra->analysis->name, error->message);

	report_add_text(tabling->report, extra->section, BLOCK_WARNING, text);
	cli_note("%s", text);
}

static void
add_caveats(const struct tabling *tabling, const struct table *threads)
{
	for (size_t i = 0; threads && i < threads->notes->len; i++) {
		report_add_text(tabling->report, SECTION_FINDINGS, BLOCK_NOTE,
				threads->notes->pdata[i]);
		g_hash_table_add(tabling->reporting->notes, g_strdup(threads->notes->pdata[i]));
	}
}

/* The report will be read by people who never saw the message. */
static void
add_damage(const struct tabling *tabling, size_t trace)
{
	g_autoptr(GError) damage = NULL;

	if (query_check(query_of(tabling, trace), &damage))
		return;

	g_autofree char *text = g_strconcat(
		"The trace is damaged, and this is what could be read. ", damage->message, NULL);

	report_add_text(tabling->report, SECTION_FINDINGS, BLOCK_WARNING, text);
}

static bool
add_findings(struct tabling *tabling, size_t trace, GError **err)
{
	g_autofree char *program = cli_program_line(tabling->reporting->run, trace);
	struct analysis_options asking = tabling->reporting->asking;

	asking.top = WAITS_LISTED;
	asking.worst = tabling->reporting->worst[trace];

	struct overview *overview = overview_new(query_of(tabling, trace), &asking, program, err);

	if (!overview)
		return false;
	tabling->overviews[trace] = overview;
	if (side_of(tabling, trace))
		report_add_text(tabling->report, SECTION_FINDINGS, BLOCK_HEADING,
				side_of(tabling, trace));
	report_add_text(tabling->report, SECTION_FINDINGS, BLOCK_NOTE, overview->headline);
	if (table_rows(overview->findings))
		report_add(tabling->report, SECTION_FINDINGS,
			   (struct block){ .kind = BLOCK_FINDINGS,
					   .table = g_steal_pointer(&overview->findings) });
	add_damage(tabling, trace);
	add_caveats(tabling, overview->threads);
	tabling->have_threads &= overview->threads != NULL;
	/* It is large, and costs no pass to have again. */
	g_clear_pointer(&overview->threads, table_free);
	return true;
}

static bool
add_plot(const struct tabling *tabling, size_t trace, struct plotting plotting, enum plot_kind kind,
	 GError **err)
{
	struct block block = {
		.kind = BLOCK_PICTURE,
		.text = picture_ending(tabling->reporting->run, trace,
				       kind == PLOT_HISTOGRAM ? "histogram" : "heatmap"),
	};
	const char *side = side_of(tabling, trace);
	g_autofree char *title = g_strconcat(
		kind == PLOT_HISTOGRAM ? "How long threads waited for a CPU" : "When they waited",
		side ? ": " : NULL, side, NULL);
	bool drawn = true;

	for (size_t size = 0; drawn && size < picture_sizes(tabling->reporting); size++) {
		plotting.style = style_of_size(size);
		plotting.style.title = title;
		block.svg[size] = plot_draw(&plotting, kind, err);
		drawn = block.svg[size];
	}
	report_add(tabling->report, SECTION_LATENCY, block);
	return drawn;
}

/* Adds the plots, and leaves the table in *table, if the trace has any waits. */
static bool
plot_latency(const struct tabling *tabling, size_t trace, struct table **table, GError **err)
{
	struct points points = { 0 };
	const struct analysis_options asking = { .by = BY_SYSTEM, .points = &points };
	struct query *query = query_of(tabling, trace);

	if (!tabling->overviews[trace]->waits)
		return true;

	g_autoptr(Table) answer = latency_analysis.answer(query, &asking, err);
	g_autoptr(Series) series = points.series;
	const struct plotting plotting = {
		.query = query, .analysis = &latency_analysis, .table = answer, .points = &points
	};

	if (!answer || !series_count(series))
		return answer;
	/* The histogram is drawn instead. */
	if (answer->figure)
		g_string_free(g_steal_pointer(&answer->figure), TRUE);
	*table = g_steal_pointer(&answer);
	return add_plot(tabling, trace, plotting, PLOT_HISTOGRAM, err) &&
	       add_plot(tabling, trace, plotting, PLOT_HEAT_MAP, err);
}

/* Of two traces, how the waits changed is a finding. */
static bool
add_latency(const struct tabling *tabling, GError **err)
{
	struct table *tables[MAX_REPORTED] = { NULL };
	bool plotted = true;

	for (size_t i = 0; plotted && i < tabling->traces; i++)
		plotted = plot_latency(tabling, i, &tables[i], err);
	if (tabling->traces == 1)
		return add_tables(tabling, SECTION_LATENCY, NULL, tables, NULL) && plotted;
	return add_tables(tabling, SECTION_FINDINGS, "How the waits for a CPU changed", tables,
			  plotted ? err : NULL) &&
	       plotted;
}

static bool
add_overview_tables(const struct tabling *tabling, GError **err)
{
	struct table *causes[MAX_REPORTED] = { NULL }, *states[MAX_REPORTED] = { NULL };

	for (size_t i = 0; i < tabling->traces; i++) {
		struct overview *overview = tabling->overviews[i];

		if (overview->waits)
			add_table(tabling, SECTION_WAITS,
				  side_of(tabling, i) ? side_of(tabling, i) : "The longest",
				  overview->waits);
		causes[i] = g_steal_pointer(&overview->causes);
		states[i] = g_steal_pointer(&overview->states);
	}

	const bool added = add_tables(tabling, SECTION_CAUSES, NULL, causes, err);

	return add_tables(tabling, SECTION_STATES, NULL, states, added ? err : NULL) && added;
}

/* Worth having only in a crowd, where it is much the shorter. */
static bool
add_names(const struct tabling *tabling, GError **err)
{
	struct query *query = query_of(tabling, 0);
	g_autoptr(Table) names =
		threads_analysis.answer(query, &(struct analysis_options){ .by = BY_NAME }, err);

	if (names && 2 * table_rows(names) <= summary_of(query).threads)
		add_table(tabling, SECTION_THREADS, "By name", names);
	return names;
}

/* These cost no pass. */
static bool
add_threads(const struct tabling *tabling, GError **err)
{
	static const struct extra threads = { &threads_analysis, NULL, SECTION_THREADS, 0 };

	return add_answer(tabling, &threads, err) &&
	       (tabling->traces > 1 || add_names(tabling, err));
}

static bool
add_all(struct tabling *tabling, GError **err)
{
	for (size_t i = 0; i < tabling->traces; i++)
		if (!add_findings(tabling, i, err))
			return false;
	if (!add_latency(tabling, err) || !add_overview_tables(tabling, err) ||
	    (tabling->have_threads && !add_threads(tabling, err)))
		return false;
	for (size_t i = 0; tabling->have_threads && i < G_N_ELEMENTS(extras); i++)
		add_extra(tabling, &extras[i]);
	return true;
}

bool
report_tables(const struct reporting *reporting, GError **err)
{
	struct tabling tabling = { .reporting = reporting,
				   .report = reporting->report,
				   .traces = MIN(reporting->run->queries->len, MAX_REPORTED),
				   .have_threads = true };
	const bool added = add_all(&tabling, err);

	for (size_t i = 0; i < tabling.traces; i++)
		g_clear_pointer(&tabling.overviews[i], overview_free);
	return added;
}
