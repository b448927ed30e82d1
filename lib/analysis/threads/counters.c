/* Counter totals, with a column for each counter. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

#define MAX_COUNTERS 256

static void
on_event(void *self, const struct observed_event *observed)
{
	struct analysis_run *run = self;
	const struct event *event = observed->event;
	const struct thread *task = observed->task;

	if (!task || task->idle || !event->other_name || event->count == COUNT_UNKNOWN)
		return;
	analysis_entry(run, task, event->cpu, key_of_value(&run->keys, event->other_name))
		->own_sum += event->count;
}

static struct table *
table_with_counters(const struct keys *names, const struct groups *groups)
{
	struct table *table = groups_table(groups, NULL, 0);
	const size_t leading = table->columns->len;

	for (uint32_t key = 0; key < keys_count(names); key++) {
		g_autofree char *name = text_safe(name_text((name_id)value_of_key(names, key)));

		table_add_column(table, (struct column){ name, name, COLUMN_AMOUNT, 0 });
	}
	if (keys_count(names))
		table->sort = table_column(table, leading)->key;
	return table;
}

/* The entries are in the order of their groups. A counter that was never read is null. */
static bool
put_rows(struct table *table, const struct analysis_run *run, struct sums *sums, GError **err)
{
	struct agg_entry entry;

	for (bool more = sums_next(sums, &entry); more;) {
		const uint32_t group = entry.subject;
		struct cell cells[MAX_COUNTERS] = { 0 };

		for (; more && entry.subject == group; more = sums_next(sums, &entry))
			cells[entry.key] = (struct cell){ CELL_UNSIGNED, .whole = entry.own_sum };
		groups_put(sums->groups, group, table);
		for (size_t key = 0; key < keys_count(&run->keys); key++)
			table_put(table, cells[key]);
		if (!view_limit_rows(table, run->options.view, run->query->path, err))
			return false;
	}
	return sums_check(sums, err);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct query *query = run->query;

	if (!need_events(query, KIND(EVENT_COUNTER), "counters",
			 "them with `evtranalyze record -c page-faults`, or at each switch with "
			 "perf record -a -e sched:sched_switch -e "
			 "'{context-switches/period=1/,page-faults}:S'",
			 err))
		return NULL;

	g_autoptr(Sums) sums = sums_new(run, NULL, err);

	if (!sums)
		return NULL;
	if (keys_count(&run->keys) > MAX_COUNTERS) {
		error_set(err, ERROR_FAILED, "%s: more than %d counters", query->path,
			  MAX_COUNTERS);
		return NULL;
	}

	g_autoptr(Table) table = table_with_counters(&run->keys, sums->groups);

	note_gaps(table, query);
	return put_rows(table, run, sums, err) ? g_steal_pointer(&table) : NULL;
}

const struct analysis counters_analysis = {
	.name = "counters",
	.purpose = "each thread's counter totals",
	.groupings = GROUPINGS_OF_THREADS | GROUPING(BY_CPU),
	.usual_grouping = BY_THREAD,
	.observer = { .kinds = KIND(EVENT_COUNTER),
		      .starts_at = KIND(EVENT_COUNTER),
		      .on_event = on_event },
	.finish = finish,
};
