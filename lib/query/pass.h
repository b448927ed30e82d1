/* What the files that run a query share. Everyone else uses query.h. */
#pragma once

#include "lib/base/pipeline.h"
#include "lib/query/query.h"

/* One scan of the trace through the model. A caller that has more to keep puts this first. */
struct pass {
	struct query *query;
	const struct observer *observers;
	size_t observer_count;
	/* Optional, for a caller that looks at the model between events: it gives it the batch. */
	bool (*take)(struct pass *, struct batch *, const struct extent *, unsigned worker);
	void (*before_finish)(struct pass *); /* optional: it runs after the last event */
	/* A caller may set `final`, `format` and `deliver`. A final pass keeps no totals. */
	struct scan scan;

	/* These are set by pass_run(). */
	struct observer wants; /* all that the observers do */
	kind_set kinds_beside_model, kinds_so_far;
	struct observer counter;
	/*
	 * A batch's spans are added up and logged in a stage of their own, while the model goes on.
	 */
	struct output {
		const struct batch *batch;
		struct span_batch spans;
		struct selection selection;
		size_t threads;
	} of_worker[PIPELINE_MAX_WORKERS];
	bool settled; /* it need not be run again */
};

/* Runs the pass once. */
bool pass_run(struct pass *pass, GError **err);
/* Runs whatever pass the filter needs before events can be selected. */
bool pass_prepare(struct query *query, GError **err);
/* Fails if the interval lies outside the trace. */
bool pass_check_window(const struct query *query, GError **err);
/* Brings the selection up to date with the window, and with what the trace says that it holds. */
void pass_select(struct query *query);
/* Sets which threads and entities the filter picks, after a pass that met them all. */
bool pass_pick_threads(struct query *query, GError **err);

/* Gives a batch's events to an observer that has NO_THREADS. */
void observe_events(const struct observer *observer, const struct query *query,
		    const struct batch *batch);

/* Forgets the counts of events. */
void tallies_clear(struct query *query);
/* Notes which CPUs and kinds occur, and counts the selected events, unless threads are picked. */
void tally_batch(struct query *query, const struct batch *batch, const struct observer *counter);
/* If they are, this counts each selected event once the model has taken it. */
void tally_one(void *pass, const struct observed_event *observed);

/* Whether the filter selects the event's time and CPU. */
static inline bool
pass_selects_place(const struct query *query, const struct event *event)
{
	return range_holds(query->bounds, event->time) && query_selects_cpu(query, event->cpu);
}

/* Whether it selects the event's entity, or the thread of either index. */
static inline bool
pass_selects_threads(const struct query *query, const struct event *event, uint32_t task,
		     uint32_t other)
{
	return selects_thread_at(&query->selection, task, event->time) ||
	       selects_thread_at(&query->selection, other, event->time) ||
	       (event->kind == EVENT_ENTITY_STATE && query->entities_picked[event->entity]);
}
