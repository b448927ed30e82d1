#include "lib/analysis/overview/overview.h"

#include "lib/analysis/caveats.h"
#include "lib/analysis/overview/summary.h"
#include "lib/analysis/statemap/entities.h"
#include "lib/analysis/waits/holders.h"
#include "lib/base/put.h"

#define CAUSES_NAMED 3
#define NOTABLE_INTERRUPT_PERCENT 10

static const struct column columns[] = {
	{ "finding", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "text", NULL, COLUMN_TEXT, 0 },
	{ "command", NULL, COLUMN_TEXT, 0 },
};

struct writer {
	const struct query *query;
	const char *program;
	struct table *findings;
	GString *text;
};

/* Of the text written so far. `command` may be NULL. */
static void
add_finding(const struct writer *writer, const char *finding, const char *command)
{
	g_autoptr(GString) line = g_string_new(writer->program);

	if (command)
		g_string_append_printf(line, " %s", command);
	filter_append_options(line, query_filter(writer->query), true);
	table_put_text(writer->findings, finding);
	table_put_text(writer->findings, writer->text->str);
	table_put_text(writer->findings, command ? line->str : NULL);
	g_string_truncate(writer->text, 0);
}

static struct cell
cell_at(const struct table *table, size_t row, const char *key)
{
	size_t column;

	if (!table_find(table, key, "", &column, NULL))
		g_assert_not_reached();
	return table_get(table, row, column);
}

static void
append_time(const struct writer *writer, const char *before, struct cell cell)
{
	g_string_append(writer->text, before);
	append_duration(writer->text, cell.whole, query_hz(writer->query) ? NS_PER_SECOND : 0);
}

static void
append_holder(const struct writer *writer, const struct table *waits, const char *holder)
{
	const struct cell id = cell_at(waits, 0, "holder_id"), held = cell_at(waits, 0, "held");

	if (id.kind != CELL_NULL) {
		g_string_append_printf(writer->text, "; %s (%s)", holder, id.text);
		append_time(writer, " held it for ", held);
	} else if (strcmp(holder, IDLE_HOLDER) == 0) {
		append_time(writer, "; it was idle for ", held);
	} else {
		append_time(writer, "; what held it for ", held);
		append_literal(writer->text, " was not recorded");
	}
}

static void
find_worst_wait(const struct writer *writer, const struct table *waits)
{
	if (!table_rows(waits)) {
		append_literal(writer->text, "no thread is known to have waited for a CPU");
		add_finding(writer, "Worst wait", NULL);
		return;
	}

	const struct cell cpu = cell_at(waits, 0, "queued_on"),
			  holder = cell_at(waits, 0, "holder");

	g_string_append_printf(writer->text, "%s (%s)", cell_at(waits, 0, "name").text,
			       cell_at(waits, 0, "id").text);
	append_time(writer,
		    cell_at(waits, 0, "open").whole ? " was still waiting after " : " waited ",
		    cell_at(waits, 0, "wait"));
	if (cpu.kind != CELL_NULL)
		g_string_append_printf(writer->text, " for %s", cpu.text);
	if (cell_at(waits, 0, "start").kind != CELL_NULL)
		append_time(writer, ", at ", cell_at(waits, 0, "start"));
	if (holder.kind != CELL_NULL)
		append_holder(writer, waits, holder.text);
	add_finding(writer, "Worst wait", "svg --worst -o wait.svg");
}

static void
find_causes(const struct writer *writer, const struct table *causes)
{
	g_autoptr(View) view =
		view_new(causes, &(struct view_request){ .top = CAUSES_NAMED }, NULL);

	for (size_t i = 0; i < view->rows->len; i++) {
		const size_t row = g_array_index(view->rows, size_t, i);
		const struct cell share = cell_at(causes, row, "share_percent");
		const char *cause = cell_at(causes, row, "cause").text;

		if (share.kind != CELL_NULL)
			g_string_append_printf(writer->text, "%s%s %.1f%%", i ? ", " : "",
					       strcmp(cause, "off") == 0 ? "reason not recorded"
									 : cause,
					       share.real);
	}
	if (writer->text->len)
		add_finding(writer, "Off the CPU", "stats causes --by name");
}

static double
busy_share(ticks selected, ticks known)
{
	return known ? 100 * (double)selected / (double)known : 0;
}

/* Interrupts on an idle CPU are in no busy time, so it could pass for a quiet one. */
static void
append_interrupted(const struct writer *writer)
{
	size_t worst = 0;
	double most = 0;

	for (size_t cpu = 0; cpu < query_cpu_count(writer->query); cpu++) {
		const struct cpu_totals *totals = sched_cpu_totals(query_sched(writer->query), cpu);
		const double share =
			busy_share(totals->interrupted, range_length(query_window(writer->query)));

		if (share > most) {
			worst = cpu;
			most = share;
		}
	}
	if (most >= NOTABLE_INTERRUPT_PERCENT)
		g_string_append_printf(writer->text, "; CPU %zu spent %.0f%% in interrupts", worst,
				       most);
}

static void
find_load(const struct writer *writer)
{
	const struct summary summary = summary_of(writer->query);
	size_t busiest = 0;
	double most = -1;

	if (!summary.knows_busy || !(summary.busy + summary.idle))
		return;
	for (size_t cpu = 0; cpu < query_cpu_count(writer->query); cpu++) {
		const struct cpu_totals *totals = sched_cpu_totals(query_sched(writer->query), cpu);
		const double share = busy_share(cpu_selected_time(totals),
						totals->time[CPU_BUSY] + totals->time[CPU_IDLE]);

		if (query_shows_cpu(writer->query, cpu) && share > most) {
			busiest = cpu;
			most = share;
		}
	}
	g_string_append_printf(writer->text, "%.0f%% busy",
			       busy_share(summary.selected, summary.busy + summary.idle));
	if (filter_picks_threads(query_filter(writer->query)))
		append_literal(writer->text, " with the selected threads");
	if (summary.cpus > 1)
		g_string_append_printf(writer->text, "; the busiest is CPU %zu, at %.0f%%", busiest,
				       most);
	append_interrupted(writer);
	add_finding(writer, "CPUs", "stats cpus");
}

static void
find_gaps(const struct writer *writer)
{
	g_autofree char *missing = missing_text(trace_caps(query_sched(writer->query)));
	g_autofree char *unknown = summary_unknown_text(writer->query);

	g_string_append_printf(writer->text, "%s; unknown: %s", missing, unknown);
	add_finding(writer, "Missing", NULL);
}

static void
find_all(const struct overview *overview, const struct query *query, const char *program)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct writer writer = { query, program, overview->findings, text };

	if (overview->waits)
		find_worst_wait(&writer, overview->waits);
	if (overview->causes)
		find_causes(&writer, overview->causes);
	if (overview->threads) {
		find_load(&writer);
		find_gaps(&writer);
	}
}

static char *
headline_of(const struct query *query)
{
	g_autofree char *format = summary_format_text(query);
	g_autofree char *length = duration_text(range_length(query_window(query)), query_hz(query));
	g_autofree char *size = summary_size_text(query);

	return g_strdup_printf("%s: %s, %s, %s", query_name(query), format, length, size);
}

static bool
ask(const struct analysis *analysis, struct query *query, struct analysis_options options,
    struct table **table, GError **err)
{
	options.by = analysis->usual_grouping;
	return (*table = analysis->answer(query, &options, err));
}

/* The first pass shows which of the other questions the trace can answer. */
static bool
ask_all(struct overview *overview, struct query *query, const struct analysis_options *options,
	GError **err)
{
	if (query_has_entities(query))
		return ask(&states_analysis, query, *options, &overview->states, err) &&
		       (!query_need_switches(query, NULL) ||
			ask(&threads_analysis, query, *options, &overview->threads, err));
	return ask(&causes_analysis, query, *options, &overview->causes, err) &&
	       ask(&threads_analysis, query, *options, &overview->threads, err) &&
	       (!need_waits(query, NULL) ||
		ask(&waits_analysis, query, *options, &overview->waits, err));
}

struct overview *
overview_new(struct query *query, const struct analysis_options *options, const char *program,
	     GError **err)
{
	g_autoptr(Overview) overview = g_new0(struct overview, 1);

	if (!ask_all(overview, query, options, err))
		return NULL;
	overview->headline = headline_of(query);
	overview->findings = table_new(columns, G_N_ELEMENTS(columns), query_hz(query));
	find_all(overview, query, program);
	if (overview->causes)
		table_copy_notes(overview->threads, overview->causes);
	return g_steal_pointer(&overview);
}

void
overview_free(struct overview *overview)
{
	g_free(overview->headline);
	g_clear_pointer(&overview->findings, table_free);
	g_clear_pointer(&overview->waits, table_free);
	g_clear_pointer(&overview->causes, table_free);
	g_clear_pointer(&overview->threads, table_free);
	g_clear_pointer(&overview->states, table_free);
	g_free(overview);
}
