#include "lib/analysis/overview/overview.h"

#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/overview/summary.h"
#include "lib/analysis/statemap/entities.h"
#include "lib/base/put.h"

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

/* Makes a finding of the text written so far. `command` may be NULL. */
static void
add_finding(const struct writer *writer, const char *finding, const char *command)
{
	g_autoptr(GString) line = g_string_new(writer->program);

	if (command)
		g_string_append_printf(line, " %s", command);
	filter_append_options(line, writer->query->filter, true);
	table_put_text(writer->findings, finding);
	table_put_text(writer->findings, writer->text->str);
	table_put_text(writer->findings, command ? line->str : NULL);
	g_string_truncate(writer->text, 0);
}

static void
append_time(const struct writer *writer, const char *before, ticks time)
{
	g_string_append(writer->text, before);
	append_duration(writer->text, time, writer->query->hz);
}

static void
find_worst_wait(const struct writer *writer, struct found_waits found)
{
	const ticks first = query_extent(writer->query).begin;
	const struct wait *wait = found.waits;

	if (!found.count) {
		append_literal(writer->text, "no thread is known to have waited for a CPU");
		add_finding(writer, "Worst wait", NULL);
		return;
	}
	append_thread(writer->text, writer->query, wait->thread);
	append_time(writer, wait->open ? " was still waiting after " : " waited ",
		    range_length(wait->range));
	if (wait->queues->len)
		append_queues(g_string_append(writer->text, " for "), wait->queues);
	append_main_reason(writer->text, writer->query, *found.reasons, range_length(wait->range));
	if (wait->range.begin >= first)
		append_time(writer, ", at ", wait->range.begin - first);
	add_finding(writer, "Worst wait", "svg --worst -o wait.svg");
}

static void
find_causes(const struct writer *writer, const struct top_cause *top)
{
	for (size_t i = 0; i < TOP_CAUSES && top[i].name && top[i].percent >= 0; i++) {
		const char *cause = name_text(top[i].name);

		g_string_append_printf(writer->text, "%s%s %.1f%%", i ? ", " : "",
				       strcmp(cause, "off") == 0 ? "reason not recorded" : cause,
				       top[i].percent);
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
		const struct cpu_totals *totals = &writer->query->totals.cpus[cpu];
		const double share = busy_share(totals->time[CPU_INTERRUPTED],
						range_length(query_window(writer->query)));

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
		const struct cpu_totals *totals = &writer->query->totals.cpus[cpu];
		const double share = busy_share(cpu_selected_time(totals),
						totals->time[CPU_BUSY] + totals->time[CPU_IDLE]);

		if (query_shows_cpu(writer->query, cpu) && share > most) {
			busiest = cpu;
			most = share;
		}
	}
	g_string_append_printf(writer->text, "%.0f%% busy",
			       busy_share(summary.selected, summary.busy + summary.idle));
	if (filter_picks_threads(writer->query->filter))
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
	g_autofree char *missing = missing_text(writer->query);
	g_autofree char *unknown = summary_unknown_text(writer->query);

	g_string_append_printf(writer->text, "%s; unknown: %s", missing, unknown);
	add_finding(writer, "Missing", NULL);
}

static void
find_all(const struct overview *overview, const struct query *query, const char *program)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct writer writer = { query, program, overview->findings, text };

	if (overview->tables[OVERVIEW_WAITS])
		find_worst_wait(&writer, waits_found(overview->runs[OVERVIEW_WAITS]));
	if (overview->tables[OVERVIEW_CAUSES])
		find_causes(&writer, causes_top(overview->runs[OVERVIEW_CAUSES]));
	if (overview->tables[OVERVIEW_THREADS]) {
		find_load(&writer);
		find_gaps(&writer);
	}
}

static char *
headline_of(const struct query *query)
{
	g_autofree char *format = summary_format_text(query);
	g_autofree char *length = duration_text(range_length(query_window(query)), query->hz);
	g_autofree char *size = summary_size_text(query);

	return g_strdup_printf("%s: %s, %s, %s", query->name, format, length, size);
}

kind_set
overview_payloads(void)
{
	return causes_analysis.observer.payloads | sections_analysis.observer.payloads;
}

struct overview *
overview_begin(GPtrArray *runs, const struct query *query, struct analysis_options options,
	       GError **err)
{
	const bool is_statemap = query_has_entities(query);
	const struct analysis *const parts[OVERVIEW_PARTS] = {
		[OVERVIEW_CAUSES] = is_statemap ? NULL : &causes_analysis,
		[OVERVIEW_STATES] = is_statemap ? &states_analysis : NULL,
		[OVERVIEW_THREADS] = &threads_analysis,
		[OVERVIEW_WAITS] = is_statemap ? NULL : &waits_analysis,
	};
	g_autoptr(Overview) overview = g_new0(struct overview, 1);

	for (size_t part = 0; part < OVERVIEW_PARTS; part++) {
		if (!parts[part])
			continue;
		options.by = parts[part]->usual_grouping;
		if (!(overview->runs[part] =
			      analysis_runs_add(runs, parts[part], query, options, err)))
			return NULL;
	}
	return g_steal_pointer(&overview);
}

bool
overview_finish(struct overview *overview, const char *program, GError **err)
{
	const struct query *query = overview->runs[OVERVIEW_THREADS]->query;
	/* An overview does without these where the trace cannot give them. */
	const bool lacks[OVERVIEW_PARTS] = {
		[OVERVIEW_THREADS] = !query_need_switches(query, NULL),
		[OVERVIEW_WAITS] = !need_waits(query, NULL),
	};

	for (size_t part = 0; part < OVERVIEW_PARTS; part++)
		if (overview->runs[part] && !lacks[part] &&
		    !(overview->tables[part] = analysis_finish(overview->runs[part], err)))
			return false;
	overview->headline = headline_of(query);
	overview->findings = table_new(columns, G_N_ELEMENTS(columns), query->hz);
	find_all(overview, query, program);
	if (overview->tables[OVERVIEW_CAUSES])
		table_copy_notes(overview->tables[OVERVIEW_THREADS],
				 overview->tables[OVERVIEW_CAUSES]);
	return true;
}

void
overview_free(struct overview *overview)
{
	g_free(overview->headline);
	g_clear_pointer(&overview->findings, table_free);
	for (size_t part = 0; part < OVERVIEW_PARTS; part++)
		g_clear_pointer(&overview->tables[part], table_free);
	g_free(overview);
}
