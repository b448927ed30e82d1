#include "lib/analysis/overview/summary.h"

#include "lib/analysis/caveats.h"
#include "lib/base/put.h"

static const struct column columns[] = {
	{ "format", NULL, COLUMN_TEXT, 0 },
	{ "variant", NULL, COLUMN_TEXT, 0 },
	{ "host", NULL, COLUMN_TEXT, 0 },
	{ "kernel", NULL, COLUMN_TEXT, 0 },
	{ "machine", NULL, COLUMN_TEXT, 0 },
	{ "hz", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "cpus", NULL, COLUMN_AMOUNT, 0 },
	{ "cpus_declared", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "events", NULL, COLUMN_AMOUNT, 0 },
	{ "threads", NULL, COLUMN_AMOUNT, 0 },
	{ "switches", NULL, COLUMN_AMOUNT, 0 },
	{ "start", NULL, COLUMN_TIME, COLUMN_DETAIL },
	{ "duration", NULL, COLUMN_DURATION, 0 },
	{ "busy_percent", "busy", COLUMN_PERCENT, 0 },
	{ "lost_events", NULL, COLUMN_AMOUNT, 0 },
	{ "uncounted_losses", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "broken_switches", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "unknown", "unknown CPU time", COLUMN_DURATION, 0 },
	{ "has_wakeups", NULL, COLUMN_FLAG, COLUMN_DETAIL },
	{ "filtered", NULL, COLUMN_FLAG, COLUMN_DETAIL },
	{ "partial", NULL, COLUMN_FLAG, COLUMN_DETAIL },
};

struct summary
summary_of(const struct query *query)
{
	const struct sched *sched = query->sched;
	struct summary summary = { .knows_busy = query->caps->has_idle };

	/* Without switches, a thread that writes markers has no state, and so no totals. */
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);

		summary.threads += query->caps->switches
					   ? query_lists_thread(query, thread)
					   : !thread->idle && query_selects_thread(query, thread);
	}
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		const struct cpu_totals *totals = &query->totals.cpus[cpu];

		if (!query_shows_cpu(query, cpu))
			continue;
		summary.cpus++;
		summary.busy += totals->time[CPU_BUSY];
		summary.selected += cpu_selected_time(totals);
		summary.idle += totals->time[CPU_IDLE];
		summary.unknown += totals->time[CPU_UNKNOWN];
		summary.knows_busy &= query_knows_busy(query, cpu);
	}
	return summary;
}

struct table *
summary_table(const struct query *query)
{
	const struct trace_info *info = query->info;
	const struct trace_caps *caps = query->caps;
	const struct summary summary = summary_of(query);
	const uint64_t events = query_tally(query).events;
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);

	table_put_text(table, trace_format(query->trace));
	table_put_text(table, info->variant);
	table_put_text(table, info->host);
	table_put_text(table, info->kernel);
	table_put_text(table, info->machine);
	table_put_count_if(table, query->hz, query->hz);
	table_put_count_if(table, query_cpu_count(query) && (summary.cpus || !events),
			   summary.cpus);
	table_put_count_if(table, info->cpus, info->cpus);
	table_put_count(table, events);
	table_put_count(table, summary.threads);
	table_put_count(table, query->switches);
	table_put_duration(table, query_window(query).begin);
	table_put_duration(table, range_length(query_window(query)));
	table_put_percent(table, summary.busy,
			  summary.knows_busy ? summary.busy + summary.idle : 0);
	table_put_count(table, query->totals.losses.events);
	table_put_count(table, query->totals.losses.uncounted_markers);
	table_put_count(table, caps->broken_switches);
	table_put_duration(table, summary.unknown);
	table_put_count(table, caps->has_wakeups);
	table_put_count(table, caps->filtered);
	table_put_count(table, caps->partial);
	if (caps->switches) {
		note_waits(table, query);
		note_idle(table, query);
	}
	note_gaps(table, query);
	return table;
}

char *
summary_format_text(const struct query *query)
{
	const struct trace *trace = query->trace;
	const char *variant = trace_info(trace)->variant;

	return g_strconcat(trace_format(trace), variant ? " (" : NULL, variant, ")", NULL);
}

char *
summary_size_text(const struct query *query)
{
	const struct summary summary = summary_of(query);
	GString *text = g_string_new(NULL);

	if (query->info->state_count) {
		append_counted(text, query->info->entity_count, "entity", "entities");
		append_counted(g_string_append(text, ", "), query->switches, "change of state",
			       "changes of state");
		return g_string_free(text, FALSE);
	}
	if (summary.cpus) {
		append_counted(text, summary.cpus, "CPU", "CPUs");
		append_literal(text, ", ");
	}
	append_counted(text, summary.threads, "thread", "threads");
	append_literal(text, ", ");
	append_counted(text, query->switches, "switch", "switches");
	return g_string_free(text, FALSE);
}

char *
summary_unknown_text(const struct query *query)
{
	const struct summary summary = summary_of(query);
	const ticks all = summary.busy + summary.idle + summary.unknown;
	g_autofree char *duration = duration_text(summary.unknown, query->hz);

	if (!all)
		return g_strdup("what the CPUs did");
	return g_strdup_printf("%s of CPU time (%.1f%%)", duration,
			       100 * (double)summary.unknown / (double)all);
}
