/* How many events there are of each type. */
#include <string.h>

#include "lib/analysis/analysis.h"

struct event_count {
	const struct event_type *type;
	struct tally tally;
};

static const struct column columns[] = {
	{ "event", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "share_percent", "share", COLUMN_PERCENT, 0 },
	{ "first", NULL, COLUMN_TIME, 0 },
	{ "last", NULL, COLUMN_TIME, 0 },
};

struct events {
	struct analysis_run run;
	GArray *counts; /* by the type's index */
};

static void
clear(struct analysis_run *run)
{
	g_clear_pointer(&((struct events *)run)->counts, g_array_unref);
}

static void
start(void *self)
{
	clear(self);
	((struct events *)self)->counts = g_array_new(FALSE, TRUE, sizeof(struct event_count));
}

static void
on_counted(void *self, const struct event *events, size_t count)
{
	GArray *counts = ((struct events *)self)->counts;

	for (const struct event *event = events; event < events + count; event++) {
		const struct event_type *type = event->type;

		if (G_UNLIKELY(type->index >= counts->len))
			g_array_set_size(counts, type->index + 1);

		struct event_count *entry = &g_array_index(counts, struct event_count, type->index);

		if (tally_event(&entry->tally, event))
			entry->type = type;
	}
}

static int
compare_names(const void *left, const void *right)
{
	const struct event_count *a = left, *b = right;

	if (!a->type || !b->type)
		return !a->type - !b->type;
	return strcmp(a->type->name, b->type->name);
}

/* One name may stand for several types, as when two instances of a tracer record it. */
static void
merge_by_name(GArray *counts)
{
	struct event_count *entries = &g_array_index(counts, struct event_count, 0);
	unsigned kept = 0;

	g_array_sort(counts, compare_names);
	for (size_t i = 0; i < counts->len && entries[i].type; i++) {
		if (kept && compare_names(&entries[kept - 1], &entries[i]) == 0)
			tally_add(&entries[kept - 1].tally, entries[i].tally);
		else
			entries[kept++] = entries[i];
	}
	g_array_set_size(counts, kept);
}

static struct table *
finish(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	const struct query *query = run->query;
	GArray *counts = ((struct events *)run)->counts;
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);
	const uint64_t total = query_tally(query).events;

	merge_by_name(counts);
	for (size_t i = 0; i < counts->len; i++) {
		const struct event_count *entry = &g_array_index(counts, struct event_count, i);

		table_put_text(table, entry->type->name);
		table_put_count(table, entry->tally.events);
		table_put_percent(table, entry->tally.events, total);
		table_put_duration(table, entry->tally.first - query_extent(query).begin);
		table_put_duration(table, entry->tally.last - query_extent(query).begin);
	}
	table->sort = "count";
	return table;
}

const struct analysis events_analysis = {
	.name = "events",
	.purpose = "how many events there are of each kind",
	.size = sizeof(struct events),
	.observer = { .start = start, .on_counted = on_counted },
	.finish = finish,
	.clear = clear,
};
