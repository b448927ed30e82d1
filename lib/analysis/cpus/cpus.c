/* How busy each CPU was. */
#include "lib/analysis/analysis.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/cpus/idle_while_waiting.h"

static const struct column columns[] = {
	{ "cpu", NULL, COLUMN_NUMBER, COLUMN_JOINS },
	{ "busy_percent", "busy %", COLUMN_PERCENT, COLUMN_COMPARED },
	{ "busy", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "idle", NULL, COLUMN_DURATION, 0 },
	{ "idle_while_waiting", "idle, others waiting", COLUMN_DURATION, COLUMN_COMPARED },
	{ "irq", "in interrupts", COLUMN_DURATION, COLUMN_RARE },
	{ "unknown", NULL, COLUMN_DURATION, 0 },
	{ "switches", NULL, COLUMN_AMOUNT, 0 },
	{ "events", NULL, COLUMN_AMOUNT, 0 },
};

static void
put_row(struct table *table, const struct query *query, size_t cpu, ticks idle_while_waiting)
{
	const struct trace_caps *caps = query->caps;
	const struct cpu_totals *totals = &query->totals.cpus[cpu];
	const bool knows_any =
		totals->time[CPU_BUSY] || totals->time[CPU_IDLE] || !totals->time[CPU_UNKNOWN];
	const bool knows_busy = knows_any && query_knows_busy(query, cpu);
	const bool knows_idle = knows_busy && caps->has_idle;

	table_put_count(table, cpu);
	table_put_percent(table, cpu_selected_time(totals),
			  knows_idle ? totals->time[CPU_BUSY] + totals->time[CPU_IDLE] : 0);
	table_put_duration_if(table, knows_busy, cpu_selected_time(totals));
	table_put_duration_if(table, knows_idle, totals->time[CPU_IDLE]);
	table_put_duration_if(table, knows_idle && has_waits(caps), idle_while_waiting);
	table_put_duration_if(table, caps->kinds & KINDS_INTERRUPT, totals->time[CPU_INTERRUPTED]);
	table_put_duration(table, totals->time[CPU_UNKNOWN]);
	table_put_count(table, totals->switches);
	table_put_count(table, query->tallies[cpu].events);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct query *query = run->query;
	g_autofree ticks *idle_while_waiting = NULL;

	if (!query_need_switches(query, err) ||
	    !(idle_while_waiting = idle_while_waiting_times(query, err)))
		return NULL;

	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);

	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++)
		if (query_shows_cpu(query, cpu))
			put_row(table, query, cpu, idle_while_waiting[cpu]);
	if (!table_rows(table))
		table_note(table, "The switches in this trace do not say which CPU they were on.");
	if (filter_picks_threads(query->filter))
		table_note(table, "Busy time is that of the selected threads only.");
	note_gaps(table, query);
	note_idle(table, query);
	return table;
}

const struct analysis cpus_analysis = {
	.name = "cpus",
	.purpose = "how busy each CPU was",
	.measures = MEASURES_CPUS,
	.observer = { .needs = NEEDS_INTERRUPTS,
		      .log = { .types = IDLE_WHILE_WAITING_TYPES, .required = true } },
	.finish = finish,
};
