/*
 * The entities of a statemap, from one state to the next. An entity is unknown until its first
 * record, and its last state runs to the trace's end.
 *
 * Entities, states and tags are places in the arrays of trace_info(), which hold their names,
 * colours and texts. The interval clips. --cpu picks entities that are CPUs, and --thread and --pid
 * pick an entity by its name, or the time in which a picked thread was on it.
 */
#pragma once

#include "lib/query/query.h"

struct entity_span {
	struct range whole, seen; /* `seen` is the part inside the window, and may be empty */
	uint32_t entity, state, tag;
	bool entered; /* it starts inside the window, so it counts here and not in the next */
};

/* This callback gets the spans of each entity in order. */
typedef void entity_span_func(void *self, const struct entity_span *);

/* Tells whether the trace is a statemap. */
static inline bool
query_has_entities(const struct query *query)
{
	return query->info->state_count > 0;
}

/* Makes the entities of a query. */
struct entities *entities_new(const struct query *query, entity_span_func *on_span, void *self);
/* Frees the entities. */
void entities_free(struct entities *entities);

/* Forgets the last pass. Call it when a pass starts. */
void entities_start(void *self);
/* Takes an EVENT_ENTITY_STATE. It can serve as an observer's on_event(). */
void entities_take(void *self, const struct observed_event *observed);
/* Ends the last spans, after the pass. */
void entities_finish(struct entities *entities);

/* Returns the entities that had a span, as uint32_t, by name with sd2 before sd10. */
GArray *entities_listed(const struct entities *entities);
/* Returns an entity's time in each state, after a pass. */
const ticks *entities_times(const struct entities *entities, uint32_t entity);
