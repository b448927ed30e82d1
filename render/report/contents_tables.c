/* The tables of a report. */
#include "lib/analysis/overview/summary.h"
#include "lib/analysis/table/compare.h"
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

		struct analysis_run *run = analysis_runs_add(
			trace->runs, further_tables[i].analysis, trace->query, options, err);

		if (!run)
			return false;
		/* Most traces have neither, and these two look at every span. */
		if (run->analysis == &locks_analysis)
			run->observer.starts_at = further_tables[i].kinds;
		if (run->analysis == &sections_analysis && !options.sections.globs.begin)
			run->observer.starts_at = KIND(EVENT_MARK);
	}
	return analysis_runs_add(trace->runs, &threads_analysis, trace->query,
				 (struct analysis_options){ .by = BY_NAME }, err) &&
	       analysis_runs_add(trace->runs, &latency_analysis, trace->query,
				 (struct analysis_options){ .by = BY_SYSTEM, .keeps_points = true },
				 err) &&
	       (trace->overview = overview_begin(trace->runs, trace->query, options, err));
}

void
report_finish_locks(struct reported_trace *trace)
{
	for (size_t i = 0; i < G_N_ELEMENTS(further_tables); i++) {
		if (further_tables[i].analysis != &locks_analysis ||
		    !(trace->query->caps->kinds & further_tables[i].kinds))
			continue;
		trace->locks = analysis_finish(trace->runs->pdata[i], &trace->locks_error);
		analysis_free(g_steal_pointer(&trace->runs->pdata[i]));
	}
}

static struct table *
finish_further(struct reported_trace *trace, size_t index, GError **err)
{
	if (trace->runs->pdata[index])
		return analysis_finish(trace->runs->pdata[index], err);
	if (!trace->locks)
		g_propagate_error(err, g_steal_pointer(&trace->locks_error));
	return g_steal_pointer(&trace->locks);
}

static struct analysis_run *
run_of(const struct reporting *reporting, size_t trace, size_t index)
{
	return reporting->traces[trace].runs->pdata[index];
}

/* `heading` and `moments` may be NULL. Most tables have the same caveats, so each is said once. */
static void
add_table(const struct reporting *reporting, enum section section, const char *heading,
	  struct table *table, const GPtrArray *moments)
{
	if (!table_rows(table))
		return;
	for (guint i = table->notes->len; i-- > 0;)
		if (!g_hash_table_add(reporting->notes, g_strdup(table->notes->pdata[i])))
			g_ptr_array_remove_index(table->notes, i);
	if (heading)
		report_add_text(reporting->report, section, BLOCK_HEADING, heading);
	report_add_table(reporting->report, section, table, moments);
}

/* Takes each trace's table, and adds the one, or their comparison; nothing if any is NULL. */
static bool
add_tables(struct reporting *reporting, const struct analysis *analysis, enum section section,
	   const char *heading, struct table *tables[MAX_REPORTED], GError **err)
{
	g_autoptr(Table) first = tables[0];
	g_autoptr(Table) second = tables[1];

	if (!first || (reporting->count > 1 && !second))
		return true;

	g_autoptr(Table) table =
		second ? table_compare(first, second, err) : g_steal_pointer(&first);

	if (table && second)
		report_note_changes(reporting, analysis, table);
	if (table)
		add_table(reporting, section, heading, table, NULL);
	return table;
}

static bool
add_finished(struct reporting *reporting, const struct further_table *further, GError **err)
{
	const size_t index = (size_t)(further - further_tables);
	struct table *tables[MAX_REPORTED] = { NULL };

	for (size_t i = 0; i < reporting->count; i++) {
		tables[i] = finish_further(&reporting->traces[i], index, err);
		if (!tables[i]) {
			g_clear_pointer(&tables[0], table_free);
			return false;
		}
	}
	if (further->analysis != &sections_analysis || reporting->count != 1 ||
	    !reporting->report->is_page)
		return add_tables(reporting, further->analysis, further->section, further->heading,
				  tables, err);

	g_autoptr(Table) spans = tables[0];
	g_autoptr(GPtrArray) moments =
		report_span_moments(reporting, run_of(reporting, 0, index), spans);

	add_table(reporting, further->section, further->heading, spans, moments);
	return true;
}

/* Adds a table. If it fails, as with too many rows, the report gets a warning instead. */
static void
add_further(struct reporting *reporting, const struct further_table *further)
{
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < reporting->count; i++)
		if (!(reporting->traces[i].query->caps->kinds & further->kinds))
			return;
	add_finished(reporting, further, &error);
	if (!error)
		return;

	g_autofree char *text = g_strdup_printf("The report has no %s table: %s",
						further->analysis->name, error->message);

	report_add_text(reporting->report, further->section, BLOCK_WARNING, text);
	reporting->request->warn(text);
}

static void
add_caveats(const struct reporting *reporting, const GPtrArray *notes)
{
	for (size_t i = 0; notes && i < notes->len; i++) {
		report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_NOTE, notes->pdata[i]);
		g_hash_table_add(reporting->notes, g_strdup(notes->pdata[i]));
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

static bool
add_findings(struct reporting *reporting, size_t trace, GError **err)
{
	struct overview *overview = reporting->traces[trace].overview;
	const struct table *threads = overview->tables[OVERVIEW_THREADS];
	g_autoptr(GPtrArray) notes = threads ? g_ptr_array_ref(threads->notes) : NULL;

	/* Only its notes are wanted, and with many threads the paths need its memory. */
	g_clear_pointer(&overview->tables[OVERVIEW_THREADS], table_free);
	if (side_of(reporting, trace))
		report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_HEADING,
				side_of(reporting, trace));
	report_add_text(reporting->report, SECTION_FINDINGS, BLOCK_NOTE, overview->headline);
	add_damage(reporting, trace);
	if (!report_findings(reporting, trace, err))
		return false;
	add_caveats(reporting, notes);
	return true;
}

/* Adds the latency plots and table, if there are waits. A comparison has it among the changes. */
static bool
add_latency(struct reporting *reporting, GError **err)
{
	struct table *tables[MAX_REPORTED] = { NULL };
	struct analysis_run *runs[MAX_REPORTED] = { NULL };
	bool done = true;

	for (size_t i = 0; done && i < reporting->count; i++) {
		if (!reporting->traces[i].overview->tables[OVERVIEW_WAITS])
			continue;

		struct analysis_run *run = run_of(reporting, i, RUN_OF_LATENCY);
		g_autoptr(Table) table = analysis_finish(run, err);

		done = table;
		if (!table || !series_count(run->points.series))
			continue;
		/* The histogram is drawn instead. */
		if (table->figure)
			g_string_free(g_steal_pointer(&table->figure), TRUE);
		tables[i] = g_steal_pointer(&table);
		runs[i] = run;
	}
	done = done && report_plots(reporting, runs, err);
	return add_tables(reporting, &latency_analysis,
			  reporting->count > 1 ? SECTION_CHANGES : SECTION_LATENCY,
			  reporting->count > 1 ? "How the waits for a CPU changed" : NULL, tables,
			  done ? err : NULL) &&
	       done;
}

static bool
add_overview_tables(struct reporting *reporting, GError **err)
{
	struct table *causes[MAX_REPORTED] = { NULL }, *states[MAX_REPORTED] = { NULL };

	for (size_t i = 0; i < reporting->count; i++) {
		struct overview *overview = reporting->traces[i].overview;

		if (overview->tables[OVERVIEW_WAITS])
			add_table(reporting, SECTION_WAITS,
				  side_of(reporting, i) ? side_of(reporting, i) : "The longest",
				  overview->tables[OVERVIEW_WAITS], reporting->traces[i].waits);
		causes[i] = g_steal_pointer(&overview->tables[OVERVIEW_CAUSES]);
		states[i] = g_steal_pointer(&overview->tables[OVERVIEW_STATES]);
	}

	const bool added =
		add_tables(reporting, &causes_analysis, SECTION_CAUSES, NULL, causes, err);

	return add_tables(reporting, &states_analysis, SECTION_STATES, NULL, states,
			  added ? err : NULL) &&
	       added;
}

/* Adds the threads by name, if that table is at most half as long as the one by thread. */
static bool
add_names(const struct reporting *reporting, GError **err)
{
	g_autoptr(Table) names = analysis_finish(run_of(reporting, 0, RUN_OF_NAMES), err);

	if (names && 2 * table_rows(names) <= summary_of(reporting->traces[0].query).threads)
		add_table(reporting, SECTION_THREADS, "By name", names, NULL);
	return names;
}

bool
report_tables(struct reporting *reporting, GError **err)
{
	bool have_threads = true;

	for (size_t i = 0; i < reporting->count; i++) {
		have_threads &= query_need_switches(reporting->traces[i].query, NULL);
		if (!add_findings(reporting, i, err))
			return false;
	}
	if ((reporting->count == 1 && !add_latency(reporting, err)) ||
	    !add_overview_tables(reporting, err))
		return false;
	if (have_threads && (!add_finished(reporting, further_tables, err) ||
			     (reporting->count == 1 && !add_names(reporting, err))))
		return false;
	for (size_t i = 1; have_threads && i < G_N_ELEMENTS(further_tables); i++)
		add_further(reporting, &further_tables[i]);
	/* In a comparison, the table of latency follows the largest changes. */
	report_changes(reporting);
	return reporting->count == 1 || add_latency(reporting, err);
}
