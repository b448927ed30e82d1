/* All the time that threads waited for a CPU, by its reason. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/waits/selected_waits.h"

static const struct column columns[] = {
	REASON_COLUMNS(COLUMN_JOINS),
	{ "by_id", "its id", COLUMN_ID, 0 },
	{ "time", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "share_percent", "share", COLUMN_PERCENT, 0 },
};

struct reasons {
	struct analysis_run run;
	ticks of_kind[REASON_KINDS];
	struct idmap alike; /* for first_of_group() */
};

static void
on_reason(void *self, const struct waiter *waiter, struct range range, struct reason reason,
	  size_t count)
{
	struct reasons *all = self;
	const ticks time = range_length(range) * count;

	all->run.now = range.begin;
	analysis_entry(&all->run, waiter->thread, waiter->cpu, reason_key(&all->run.keys, reason))
		->total += time;
	all->of_kind[reason.kind] += time;
}

/* Where threads go by name or by process, so do those that they waited behind. */
static enum grouping
grouping_of_holders(const struct analysis_options *options)
{
	if (options->by == BY_NAME || options->by == BY_PROCESS)
		return options->by;
	return options->compares ? BY_NAME : BY_THREAD;
}

static uint32_t
rekey(void *self, uint32_t key)
{
	struct reasons *all = self;
	struct reason reason = reason_of_key(&all->run.keys, key);
	const struct thread *thread = reason_thread(all->run.query, reason);

	if (!thread)
		return key;
	reason.by = first_of_group(&all->alike, all->run.query,
				   grouping_of_holders(&all->run.options), thread->index) +
		    1U;
	return reason_key(&all->run.keys, reason);
}

static void
put_row(const struct reasons *all, const struct agg_entry *entry, ticks group_total,
	struct table *table)
{
	const struct query *query = all->run.query;
	const struct reason reason = reason_of_key(&all->run.keys, entry->key);
	const struct thread *thread = reason_thread(query, reason);

	if (thread) {
		table_put_name(table, reason_name(reason.kind));
		table_put_group_of(table, query, grouping_of_holders(&all->run.options),
				   thread->index);
	} else {
		table_put_reason(table, query, reason);
		table_put_text(table, NULL);
	}
	table_put_duration(table, entry->total);
	table_put_percent(table, entry->total, group_total);
}

static void
note_shares(struct table *table, const struct reasons *all)
{
	g_autoptr(GString) text = g_string_new(NULL);
	ticks total = 0;

	for (enum reason_kind kind = 0; kind < REASON_KINDS; kind++)
		total += all->of_kind[kind];
	for (enum reason_kind kind = 0; kind < REASON_KINDS; kind++)
		if (all->of_kind[kind] > total / 2000)
			g_string_append_printf(text, "%s%s %.1f%%", text->len ? ", " : "",
					       reason_name(kind),
					       100 * (double)all->of_kind[kind] / (double)total);
	if (total && !all->run.options.compares) {
		g_autofree char *time = duration_text(total, table->hz);

		table_note(table, "Of %s of waiting: %s.", time, text->str);
	}
	if (all->of_kind[REASON_UNKNOWN] > total / 10)
		note_unknown_reasons(table, all->run.query);
	if (all->of_kind[REASON_IDLE] + all->of_kind[REASON_LOWER] > total / 10)
		note_untraced_interrupts(table, all->run.query);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct reasons *all = (struct reasons *)run;
	const struct query *query = run->query;
	const struct reason_sink sink = { all, on_reason, run->options.by == BY_SYSTEM };
	g_autoptr(Sums) sums = NULL;

	if (!need_waits(query, err) || !sweep_selected_queues(query, sink, err) ||
	    !(sums = sums_new(run, rekey, err)))
		return NULL;

	g_autoptr(Table) table = groups_table(sums->groups, columns, G_N_ELEMENTS(columns));

	table->sort = "time";
	for (struct agg_entry entry; sums_next(sums, &entry);) {
		groups_put(sums->groups, entry.subject, table);
		put_row(all, &entry, sums->group_totals[entry.subject], table);
		if (!view_limit_rows(table, run->options.view, query->path, err))
			return NULL;
	}
	note_shares(table, all);
	note_waits(table, query);
	note_gaps(table, query);
	return sums_check(sums, err) ? g_steal_pointer(&table) : NULL;
}

static void
clear(struct analysis_run *run)
{
	idmap_clear(&((struct reasons *)run)->alike, NULL);
}

const struct analysis reasons_analysis = {
	.name = "reasons",
	.purpose = "why threads waited for a CPU: throttled, an interrupt, or which other thread",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_WAITS,
	.size = sizeof(struct reasons),
	.observer = { .needs = NEEDS_REASONS,
		      .log = REASONS_LOG_NEEDS(TYPE(STATE_RUNNABLE) | TYPE(SPAN_QUEUED), 0) },
	.finish = finish,
	.clear = clear,
};
