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

static const struct further_table further_tables[FURTHER_TABLES] = {
	{ &counters_analysis, "Counters", SECTION_THREADS, KIND(EVENT_COUNTER) },
	{ &sections_analysis, "Spans", SECTION_THREADS, KINDS_ALL },
	{ &locks_analysis, "Locks", SECTION_CAUSES, KINDS_LOCK | KINDS_SYSCALL },
	{ &syscalls_analysis, "System calls", SECTION_CAUSES, KIND(EVENT_SYSCALL_EXIT) },
	{ &cpus_analysis, NULL, SECTION_MACHINE, KINDS_SCHEDULER },
	{ &irqs_analysis, "Interrupts", SECTION_MACHINE, KINDS_INTERRUPT },
	{ &wakers_analysis, "Who wakes whom", SECTION_THREADS,
	  KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) },
};

bool
report_begin_analyses(struct reporting *reporting, size_t index, GError **err)
{
	struct reported_trace *trace = &reporting->traces[index];
	struct analysis_options options = reporting->request->options;

	options.in_report = true;
	options.top = WAITS_LISTED;
	for (size_t i = 0; i < FURTHER_TABLES; i++) {
		const struct analysis *analysis = further_tables[i].analysis;

		options.by = analysis_grouping(analysis, reporting->count > 1);
		if (!(trace->further[i] =
			      analysis_runs_add(trace->runs, analysis, trace->query, options, err)))
			return false;
	}
	return (trace->names =
			analysis_runs_add(trace->runs, &threads_analysis, trace->query,
					  (struct analysis_options){ .by = BY_NAME }, err)) &&
	       (trace->latency = analysis_runs_add(
			trace->runs, &latency_analysis, trace->query,
			(struct analysis_options){ .by = BY_SYSTEM, .keeps_points = true }, err)) &&
	       (trace->overview = overview_begin(trace->runs, trace->query, options, err));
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

/* Finishes each trace's run, and adds the one table, or their comparison. */
static bool
add_finished(struct reporting *reporting, struct analysis_run *const *runs, enum section section,
	     const char *heading, GError **err)
{
	struct table *tables[MAX_REPORTED] = { NULL };
	const bool are_spans = runs[0]->analysis == &sections_analysis;

	g_assert(reporting->count <= MAX_REPORTED);
	for (size_t i = 0; i < reporting->count; i++) {
		if (!(tables[i] = analysis_finish(runs[i], err))) {
			g_clear_pointer(&tables[0], table_free);
			return false;
		}
		if (are_spans)
			reporting->traces[i].longest_section =
				sections_longest_in_a_thread(runs[i]);
	}
	if (!are_spans || reporting->count != 1 || !reporting->report->is_page)
		return add_tables(reporting, runs[0]->analysis, section, heading, tables, err);

	g_autoptr(Table) spans = tables[0];
	g_autoptr(GPtrArray) moments = report_span_moments(reporting, runs[0], spans);

	add_table(reporting, section, heading, spans, moments);
	return true;
}

/* Adds a table. If it fails, as with too many rows, the report gets a warning instead. */
static void
add_further(struct reporting *reporting, size_t index)
{
	const struct further_table *further = &further_tables[index];
	struct analysis_run *const runs[] = { reporting->traces[0].further[index],
					      reporting->traces[1].further[index] };
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < reporting->count; i++)
		if (!(reporting->traces[i].query->caps->kinds & further->kinds))
			return;
	if (add_finished(reporting, runs, further->section, further->heading, &error))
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

/* Adds a single trace's table of threads, and returns its notes, which go with the findings. */
static GPtrArray *
add_threads(const struct reporting *reporting, struct overview *overview)
{
	g_autoptr(Table) threads = g_steal_pointer(&overview->tables[OVERVIEW_THREADS]);

	if (!threads)
		return NULL;

	GPtrArray *notes = threads->notes;

	threads->notes = g_ptr_array_new();
	if (reporting->count == 1)
		add_table(reporting, SECTION_THREADS, NULL, threads, NULL);
	return notes;
}

static bool
add_findings(struct reporting *reporting, size_t trace, GError **err)
{
	struct overview *overview = reporting->traces[trace].overview;
	/* This comes first: with many threads, the paths need that table's memory. */
	g_autoptr(GPtrArray) notes = add_threads(reporting, overview);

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

		struct analysis_run *run = reporting->traces[i].latency;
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

/* Adds the threads by name: in a comparison, or if that at least halves the rows. */
static bool
add_names(struct reporting *reporting, GError **err)
{
	struct analysis_run *const runs[] = { reporting->traces[0].names,
					      reporting->traces[1].names };

	if (reporting->count > 1)
		return add_finished(reporting, runs, SECTION_THREADS, NULL, err);

	g_autoptr(Table) names = analysis_finish(runs[0], err);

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
	if (have_threads && !add_names(reporting, err))
		return false;
	for (size_t i = 0; have_threads && i < FURTHER_TABLES; i++)
		add_further(reporting, i);
	/* In a comparison, the table of latency follows the largest changes. */
	report_changes(reporting);
	return reporting->count == 1 || add_latency(reporting, err);
}
