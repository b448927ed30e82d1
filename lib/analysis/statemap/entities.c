#include "lib/analysis/statemap/entities.h"

#include "lib/base/text.h"

/* The state that an entity is in. */
struct stay {
	ticks since;
	uint32_t state, tag;
	bool selected; /* false too before its first record */
	bool entered;
	bool listed;
};

struct entities {
	const struct query *query;
	entity_span_func *on_span;
	void *self;
	struct stay *stays;
	ticks *times; /* entity by state */
};

struct entities *
entities_new(const struct query *query, entity_span_func *on_span, void *self)
{
	return g_memdup2(&(struct entities){ query, on_span, .self = self },
			 sizeof(struct entities));
}

void
entities_free(struct entities *entities)
{
	g_free(entities->stays);
	g_free(entities->times);
	g_free(entities);
}

void
entities_start(void *self)
{
	struct entities *entities = self;
	const struct trace_info *info = entities->query->info;

	g_free(entities->stays);
	g_free(entities->times);
	entities->stays = g_new0(struct stay, info->entity_count);
	entities->times = g_new0(ticks, info->entity_count * info->state_count);
}

static inline void
end_stay(struct entities *entities, uint32_t entity, ticks end)
{
	struct stay *stay = &entities->stays[entity];

	if (!stay->selected)
		return;

	const struct range whole = { stay->since, end };
	const struct entity_span span = {
		.whole = whole,
		.seen = range_clip(whole, query_window(entities->query)),
		.entity = entity,
		.state = stay->state,
		.tag = stay->tag,
		.entered = stay->entered,
	};

	if (!span.entered && !range_length(span.seen))
		return;
	stay->listed = true;
	entities->times[entity * entities->query->info->state_count + span.state] +=
		range_length(span.seen);
	entities->on_span(entities->self, &span);
}

void
entities_take(void *self, const struct observed_event *observed)
{
	struct entities *entities = self;
	const struct event *event = observed->event;
	struct stay *stay = &entities->stays[event->entity];

	const bool on_cpu = query_selects_cpu(entities->query, event->cpu);

	end_stay(entities, event->entity, event->time);
	stay->since = event->time;
	stay->state = (uint32_t)event->number;
	stay->tag = event->tag;
	stay->selected = on_cpu && (query_picks_entity(entities->query, event->entity) ||
				    query_selects_thread(entities->query, observed->task));
	stay->entered = observed->selected;
}

void
entities_finish(struct entities *entities)
{
	for (uint32_t entity = 0; entity < entities->query->info->entity_count; entity++)
		end_stay(entities, entity, query_extent(entities->query).end);
}

static int
by_name(const void *a, const void *b, void *info)
{
	const struct entity *all = ((const struct trace_info *)info)->entities;

	return text_compare_numbered(all[*(const uint32_t *)a].name,
				     all[*(const uint32_t *)b].name);
}

GArray *
entities_listed(const struct entities *entities)
{
	GArray *listed = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t entity = 0; entity < entities->query->info->entity_count; entity++)
		if (entities->stays[entity].listed)
			g_array_append_val(listed, entity);
	g_array_sort_with_data(listed, by_name, (void *)entities->query->info);
	return listed;
}

const ticks *
entities_times(const struct entities *entities, uint32_t entity)
{
	return &entities->times[entity * entities->query->info->state_count];
}
