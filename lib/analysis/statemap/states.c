/* A statemap's time by entity, state and tag. */
#include "lib/analysis/analysis.h"
#include "lib/analysis/statemap/entities.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

static const struct column columns[] = {
	{ "entity", NULL, COLUMN_ID, COLUMN_JOINS },
	{ "state", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "tag", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "label", NULL, COLUMN_TEXT, 0 },
	{ "time", NULL, COLUMN_DURATION, 0 },
	{ "time_percent", "% of entity", COLUMN_PERCENT, 0 },
	{ "entered", NULL, COLUMN_AMOUNT, 0 },
	{ "definition", NULL, COLUMN_TEXT, COLUMN_DETAIL },
	{ "description", NULL, COLUMN_TEXT, COLUMN_DETAIL },
};

struct row {
	uint32_t entity, tag;
	ticks time;
	uint64_t entered;
};

struct rows {
	struct analysis_run run;
	struct entities *entities;
	GArray *all; /* by the run's key for an entity and a tag */
};

static void
start(void *self)
{
	struct rows *rows = self;

	entities_start(rows->entities);
	g_array_set_size(rows->all, 0);
	keys_clear(&rows->run.keys);
}

static void
add_span(void *self, const struct entity_span *span)
{
	struct rows *rows = self;
	const uint32_t key =
		key_of_value(&rows->run.keys, (uint64_t)span->entity << 32 | span->tag);

	if (key == rows->all->len)
		g_array_append_vals(rows->all, &(struct row){ span->entity, span->tag, 0, 0 }, 1);

	struct row *row = &g_array_index(rows->all, struct row, key);

	row->time += range_length(span->seen);
	row->entered += span->entered;
}

/* Orders the rows, so that those of equal time do not depend on the order of the file. */
static int
compare_rows(const void *first, const void *second, void *self)
{
	const struct trace_info *info = self;
	const struct row *a = first, *b = second;
	const struct entity_tag *tag_a = &info->tags[a->tag], *tag_b = &info->tags[b->tag];

	if (a->entity != b->entity)
		return text_compare_numbered(info->entities[a->entity].name,
					     info->entities[b->entity].name);
	if (tag_a->state != tag_b->state)
		return tag_a->state < tag_b->state ? -1 : 1;
	return g_strcmp0(tag_a->name, tag_b->name);
}

static void
put_row(struct table *table, const struct row *row, const struct entities *entities,
	const struct trace_info *info)
{
	const struct entity_tag *tag = &info->tags[row->tag];
	const ticks *times = entities_times(entities, row->entity);
	ticks all = 0;

	for (size_t state = 0; state < info->state_count; state++)
		all += times[state];
	table_put_text(table, info->entities[row->entity].name);
	table_put_text(table, info->states[tag->state].name);
	table_put_text(table, tag->name);
	table_put_text(table, tag->label);
	table_put_duration(table, row->time);
	table_put_percent(table, row->time, all);
	table_put_count(table, row->entered);
	table_put_text(table, tag->text);
	table_put_text(table, info->entities[row->entity].description);
}

static bool
begin(struct analysis_run *run, GError **err)
{
	struct rows *rows = (struct rows *)run;

	rows->all = g_array_new(FALSE, FALSE, sizeof(struct row));
	rows->entities = entities_new(run->query, add_span, rows);
	return query_has_entities(run->query) ||
	       fail(err, "%s: only a statemap has entities and states; try `stats threads`",
		    run->query->path);
}

static void
on_event(void *self, const struct observed_event *observed)
{
	entities_take(((struct rows *)self)->entities, observed);
}

static void
clear(struct analysis_run *run)
{
	struct rows *rows = (struct rows *)run;

	entities_free(rows->entities);
	g_array_unref(rows->all);
}

static struct table *
finish(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	const struct query *query = run->query;
	const struct trace_info *info = query->info;
	struct entities *entities = ((struct rows *)run)->entities;
	GArray *all = ((struct rows *)run)->all;
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);

	entities_finish(entities);
	g_array_sort_with_data(all, compare_rows, (void *)info);
	for (size_t i = 0; i < all->len; i++)
		put_row(table, &g_array_index(all, struct row, i), entities, info);
	table->sort = "time";
	if (filter_picks_threads(query->filter))
		table_note(table, "Percentages are of the selected time only.");
	return table;
}

const struct analysis states_analysis = {
	.name = "states",
	.purpose = "a statemap's time by entity, state and tag",
	.size = sizeof(struct rows),
	.begin = begin,
	.observer = { .kinds = KIND(EVENT_ENTITY_STATE),
		      .scope = ANY_EVENT,
		      .start = start,
		      .on_event = on_event },
	.finish = finish,
	.clear = clear,
};
