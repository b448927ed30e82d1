/* Counting a query's events. */
#include "lib/query/pass.h"

#define KINDS_COUNTED_AS_SWITCHES                                                                  \
	(KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) | KIND(EVENT_ENTITY_STATE))

void
tallies_clear(struct query *query)
{
	memset(query->tallies, 0, query->slots_used * sizeof(*query->tallies));
	query->tallies[MAX_CPUS] = (struct tally){ 0 };
	query->switches = 0;
}

static inline bool
is_countable(const struct event *event)
{
	return event->type && !(event->flags & EVENT_TIMELESS);
}

G_GNUC_NO_INLINE static void
note_cpu(struct query *query, size_t slot)
{
	query->has_events[slot] = true;
	if (slot < MAX_CPUS)
		query->slots_used = MAX(query->slots_used, slot + 1);
}

__attribute__((always_inline)) static inline void
count_within(struct query *query, const struct batch *batch, const struct range *window,
	     const bool *cpus, const struct observer *counter)
{
	const struct event *event = batch->events;
	size_t of_kind[EVENT_KIND_COUNT] = { 0 };

#pragma GCC unroll 4
	for (const struct event *const end = event + batch->count; event < end; event++) {
		const size_t slot = MIN((size_t)event->cpu, MAX_CPUS);
		const unsigned kind = event->kind;

		if (G_UNLIKELY(!is_countable(event)) ||
		    (window && !range_holds(*window, event->time)) ||
		    (cpus && (slot == MAX_CPUS || !cpus[slot]))) {
			query->kinds |= KIND(kind);
			if (!query->has_events[slot] &&
			    (is_countable(event) || kind == EVENT_SWITCH))
				note_cpu(query, slot);
			continue;
		}
		of_kind[kind]++;
		if (G_UNLIKELY(tally_event(&query->tallies[slot], event)))
			note_cpu(query, slot);
		if (counter)
			counter->on_counted(counter->self, event);
	}
	for (unsigned kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		query->kinds |= of_kind[kind] ? KIND(kind) : 0;
		/* With threads picked, there are none here, and another stage counts them. */
		if (of_kind[kind] && KINDS_COUNTED_AS_SWITCHES & KIND(kind))
			query->switches += of_kind[kind];
	}
}

void
tally_batch(struct query *query, const struct batch *batch, const struct observer *counter)
{
	const struct range window = query->picks_threads ? (struct range){ 0 } : query->bounds;
	const bool *const cpus = query->filter->cpus;

	/* The usual case is compiled apart, with its tests folded away. */
	if (!window.begin && window.end == TICKS_MAX && !cpus && !counter->on_counted)
		count_within(query, batch, NULL, NULL, NULL);
	else
		count_within(query, batch, &window, cpus, counter->on_counted ? counter : NULL);
}

void
tally_one(void *pass, const struct observed_event *observed)
{
	struct query *query = ((struct pass *)pass)->query;
	const struct observer *counter = &((struct pass *)pass)->counter;
	const struct event *event = observed->event;

	if (!is_countable(event))
		return;
	tally_event(&query->tallies[MIN(event->cpu, MAX_CPUS)], event);
	query->switches += KINDS_COUNTED_AS_SWITCHES >> event->kind & 1;
	if (counter->on_counted)
		counter->on_counted(counter->self, event);
}

void
tally_add(struct tally *sum, struct tally part)
{
	if (!part.events)
		return;
	sum->first = sum->events ? MIN(sum->first, part.first) : part.first;
	sum->last = MAX(sum->last, part.last);
	sum->events += part.events;
}

struct tally
query_tally(const struct query *query)
{
	struct tally all = query->tallies[MAX_CPUS];

	for (size_t cpu = 0; cpu < query->slots_used; cpu++)
		tally_add(&all, query->tallies[cpu]);
	return all;
}
