/* Counting a query's events. */
#include "lib/query/pass.h"

static const uint32_t counts_as_switch[EVENT_KIND_COUNT] = {
	[EVENT_SWITCH] = 1,
	[EVENT_SWITCH_OUT] = 1,
	[EVENT_ENTITY_STATE] = 1,
};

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

/* Notes the event's CPU, and counts the event if it is selected. Returns 1 for a switch, or 0. */
static inline uint32_t
tally_if_selected(struct query *query, const struct event *event, struct range window,
		  const struct observer *counter)
{
	const size_t slot = MIN((size_t)event->cpu, MAX_CPUS);

	if (G_UNLIKELY(!query->has_events[slot]) &&
	    (is_countable(event) || event->kind == EVENT_SWITCH))
		note_cpu(query, slot);
	if (!is_countable(event) || !range_holds(window, event->time) ||
	    !query_selects_cpu(query, event->cpu))
		return 0;
	tally_event(&query->tallies[slot], event);
	if (counter->on_counted)
		counter->on_counted(counter->self, event, 1);
	return counts_as_switch[event->kind];
}

void
tally_batch(struct query *query, const struct batch *batch, const struct observer *counter)
{
	const struct range window = query->picks_threads ? (struct range){ 0 } : query->bounds;
	const bool selects_all = !window.begin && window.end == TICKS_MAX && !query->filter->cpus;
	const struct event *event = batch->events, *const end = event + batch->count;
	uint32_t switches = 0;

	for (; event < end; event++) {
		const struct event *const first = event;

		/* Without a filter, only a CPU's first event needs a closer look. */
		for (; selects_all && event < end && event->cpu < MAX_CPUS && is_countable(event) &&
		       query->tallies[event->cpu].events;
		     event++) {
			switches += counts_as_switch[event->kind];
			tally_event(&query->tallies[event->cpu], event);
		}
		if (counter->on_counted)
			counter->on_counted(counter->self, first, (size_t)(event - first));
		if (event == end)
			break;
		switches += tally_if_selected(query, event, window, counter);
	}
	query->kinds |= batch->kinds;
	/* With threads picked, there are none here, and another stage counts them. */
	if (switches)
		query->switches += switches;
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
	query->switches += counts_as_switch[event->kind];
	if (counter->on_counted)
		counter->on_counted(counter->self, event, 1);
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
