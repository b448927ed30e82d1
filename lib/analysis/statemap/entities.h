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

/* Both functions are optional. The spans of one entity come in order. */
struct entity_listener {
	void *self;
	void (*start)(void *self); /* as an observer's */
	void (*span)(void *self, const struct entity_span *);
};

typedef struct entities Entities;

static inline bool
query_has_entities(const struct query *query)
{
	return trace_info(query_trace(query))->state_count > 0;
}

/* The listener may be NULL. */
struct entities *entities_new(struct query *query, const struct entity_listener *listener);
void entities_free(struct entities *entities);

/* Runs a pass. Fails if the trace has no entities. */
bool entities_run(struct entities *entities, GError **err);

/*
 * Or share another observer's pass, if that has `replay` and KIND(EVENT_ENTITY_STATE): call these
 * from its start(), from its event() for that kind, and after the pass.
 */
void entities_start(struct entities *entities);
void entities_take(struct entities *entities, const struct event *event, const struct thread *task);
void entities_finish(struct entities *entities);

/* After a pass: those that had a span, as uint32_t, by name with sd2 before sd10. */
GArray *entities_listed(const struct entities *entities);
/* After a pass: the entity's time in each state. */
const ticks *entities_times(const struct entities *entities, uint32_t entity);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entities, entities_free)
