#include "lib/analysis/timeline/entity_rows.h"

#include "lib/base/error.h"

#define DEFAULT_ROWS 64
/* Any states beyond this share the last colour. */
#define MAX_STATES 64
#define NO_STATE SIZE_MAX

struct candidate {
	uint32_t entity, order;
	ticks merit;
};

/* An entity is unknown until its first record, which a filter on threads may hide. */
static void
add_unknown_start(const struct entity_rows *rows, struct lane *lane, ticks first)
{
	const struct timeline *timeline = rows->timeline;
	const struct range whole = { timeline->origin, first };
	const struct range seen = range_clip(whole, timeline->window);

	if (range_length(seen) && !filter_picks_threads(rows->query->filter)) {
		struct piece *piece = lane_add(lane, &timeline->scale, COLOUR_UNKNOWN, seen);

		if (piece) {
			piece->whole = whole;
			piece->cpu = CPU_NONE;
		}
	}
}

static void
add_span(void *self, const struct entity_span *span)
{
	const struct entity_rows *rows = self;

	if (!rows->row_of_entity || !rows->row_of_entity[span->entity] || !range_length(span->seen))
		return;

	struct lane *lane = &rows->timeline->entities[rows->row_of_entity[span->entity] - 1].states;

	if (lane_is_empty(lane))
		add_unknown_start(rows, lane, span->whole.begin);

	struct piece *piece =
		lane_add(lane, &rows->timeline->scale,
			 COLOUR_STATE + rows->place_of_state[span->state], span->seen);

	if (piece) {
		const struct entity_tag *tag = &rows->query->info->tags[span->tag];

		piece->whole = span->whole;
		piece->cpu = CPU_NONE;
		piece->name = text_intern(tag->label);
		piece->id = text_intern(tag->text ? tag->text : tag->name);
	}
}

struct entity_rows *
entity_rows_new(struct query *query, struct timeline *timeline)
{
	struct entity_rows *rows = g_new(struct entity_rows, 1);

	*rows = (struct entity_rows){
		.query = query,
		.timeline = timeline,
		.source = entities_new(query, add_span, rows),
	};
	return rows;
}

void
entity_rows_free(struct entity_rows *rows)
{
	if (!rows)
		return;
	entities_free(rows->source);
	g_free(rows->row_of_entity);
	g_free(rows->place_of_state);
	g_free(rows);
}

static bool
find_state(const struct entity_rows *rows, const char *name, size_t *state, GError **err)
{
	const bool has_threads = query_need_switches(rows->query, NULL);
	g_autoptr(GString) known = g_string_new(has_threads ? "run, wait" : "");

	*state = NO_STATE;
	for (size_t i = 0; name && i < rows->query->info->state_count; i++) {
		if (strcmp(rows->query->info->states[i].name, name) == 0)
			*state = i;
		if (i < MAX_STATES)
			g_string_append_printf(known, "%s%s", known->len ? ", " : "",
					       rows->query->info->states[i].name);
	}
	return !name || *state != NO_STATE || (has_threads && timeline_sorts_threads(name)) ||
	       misuse(err, "%s: cannot sort by '%s'; --sort takes %s", rows->query->path, name,
		      known->str);
}

static void
list_states(struct entity_rows *rows, const ticks *totals, size_t sort_state)
{
	struct timeline *timeline = rows->timeline;

	rows->place_of_state = g_new0(uint8_t, rows->query->info->state_count);
	timeline->states = g_new0(struct state_colour, MAX_STATES);
	for (size_t i = 0; i < rows->query->info->state_count; i++) {
		const struct entity_state *state = &rows->query->info->states[i];

		if (!totals[i] && i != sort_state)
			continue;
		if (timeline->state_count < MAX_STATES)
			timeline->states[timeline->state_count++] =
				(struct state_colour){ text_intern(state->name), state->rgb,
						       state->has_colour, 0 };
		else
			timeline->states[MAX_STATES - 1].name = "other states";
		rows->place_of_state[i] = (uint8_t)(timeline->state_count - 1);
		timeline->states[timeline->state_count - 1].time += totals[i];
		if (i == sort_state)
			timeline->sort_state = &timeline->states[timeline->state_count - 1];
	}
}

static int
by_order(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (a->order > b->order) - (a->order < b->order);
}

static int
by_merit(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->merit == b->merit ? by_order(a, b) : a->merit > b->merit ? -1 : 1;
}

/* Unless a state is asked for, the entities worth a row are those least in the commonest one. */
static struct candidate *
rank_entities(const struct entity_rows *rows, const GArray *listed, const ticks *totals,
	      size_t sort_state)
{
	struct candidate *candidates = g_new0(struct candidate, listed->len + 1);
	size_t commonest = 0;

	for (size_t state = 1; state < rows->query->info->state_count; state++)
		commonest = totals[state] > totals[commonest] ? state : commonest;
	for (uint32_t i = 0; i < listed->len; i++) {
		const uint32_t entity = g_array_index(listed, uint32_t, i);

		candidates[i] = (struct candidate){ entity, i, 0 };
		for (size_t state = 0; state < rows->query->info->state_count; state++)
			if (sort_state == NO_STATE ? state != commonest : state == sort_state)
				candidates[i].merit += entities_times(rows->source, entity)[state];
	}
	qsort(candidates, listed->len, sizeof(*candidates), by_merit);
	return candidates;
}

static void
add_rows(struct entity_rows *rows, const struct candidate *candidates, size_t count)
{
	struct timeline *timeline = rows->timeline;

	rows->row_of_entity = g_new0(uint16_t, rows->query->info->entity_count);
	timeline->entities = g_new0(struct entity_row, count);
	timeline->entity_count = count;
	for (size_t i = 0; i < count; i++) {
		const struct entity *entity = &rows->query->info->entities[candidates[i].entity];

		timeline->entities[i].name = text_intern(entity->name);
		timeline->entities[i].description = text_intern(entity->description);
		rows->row_of_entity[candidates[i].entity] = (uint16_t)(i + 1);
	}
}

bool
entity_rows_choose(struct entity_rows *rows, const struct timeline_request *request, GError **err)
{
	const struct observer observer = { rows->source,
					   .kinds = KIND(EVENT_ENTITY_STATE),
					   .scope = ANY_EVENT,
					   .log.kinds = KIND(EVENT_ENTITY_STATE),
					   .start = entities_start,
					   .on_event = entities_take };
	size_t sort_state;

	if (!query_replay(rows->query, &observer, err) ||
	    !find_state(rows, request->sort, &sort_state, err))
		return false;
	entities_finish(rows->source);

	g_autoptr(GArray) listed = entities_listed(rows->source);
	g_autofree ticks *totals = g_new0(ticks, rows->query->info->state_count);

	for (size_t i = 0; i < listed->len; i++)
		for (size_t state = 0; state < rows->query->info->state_count; state++)
			totals[state] += entities_times(rows->source,
							g_array_index(listed, uint32_t, i))[state];

	/* Where there are rows of threads too, --top is about those. */
	const bool limited = request->top != TOP_DEFAULT &&
			     (sort_state != NO_STATE || !query_need_switches(rows->query, NULL));
	const size_t count = MIN(listed->len, limited ? request->top : DEFAULT_ROWS);
	g_autofree struct candidate *candidates = rank_entities(rows, listed, totals, sort_state);

	if (sort_state == NO_STATE)
		qsort(candidates, count, sizeof(*candidates), by_order);
	list_states(rows, totals, sort_state);
	add_rows(rows, candidates, count);
	rows->timeline->entities_in_all = listed->len;
	rows->timeline->entity_kind = text_intern(rows->query->info->entity_kind);
	rows->timeline->own_title = text_intern(rows->query->info->title);
	return true;
}
