/* What the files that run a query share. Everyone else uses query.h. */
#pragma once

#include "lib/query/query.h"

/* Events without a CPU number are tallied after the last CPU. */
#define TALLY_SLOTS (MAX_CPUS + 1)

struct query {
	char *path, *name;
	const struct filter *filter;
	struct interval interval;
	struct trace *trace;
	uint64_t hz;
	struct sched *sched;
	kind_set also_wanted; /* by every pass */
	bool surveyed;
	bool threads_picked;
	bool *entities_picked; /* by name, for each entity; NULL until threads are picked */

	struct extent extent;
	struct range window; /* as asked for, so its ends may lie outside the trace */
	bool window_open, model_has_window;
	bool counts_stand; /* for the same window, and all threads */
	kind_set kinds;
	uint64_t switches;
	size_t slots_used;
	bool has_events[TALLY_SLOTS];
	struct tally tallies[TALLY_SLOTS];
};

/* Runs whatever pass the filter needs before events can be selected. */
bool pass_prepare(struct query *query, GError **err);
bool pass_pick_threads(struct query *query, GError **err);
void pass_start(struct query *query, const struct observer *observer);
/* Before each batch. */
void pass_advance(struct query *query, const struct extent *extent);
/* After each batch, and at the end. */
bool pass_within_limits(const struct query *query, GError **err);
/* Fails if the interval lies outside the trace. */
bool pass_check_window(const struct query *query, GError **err);

void tallies_clear(struct query *query);
/* Notes which CPUs and kinds occur, and counts the selected events, unless threads are picked. */
void tally_batch(struct query *query, const struct batch *batch, const struct observer *observer);
/* If they are, each event is counted once the model has taken it. */
void tally_if_selected(struct query *query, const struct event *event,
		       const struct observer *observer);

static inline bool
pass_selects_place(const struct query *query, const struct event *event)
{
	return range_holds(query->window, event->time) && query_selects_cpu(query, event->cpu);
}

/* Of the event that the model has just taken. */
static inline bool
pass_selects_thread(const struct query *query, const struct event *event)
{
	if (!query->threads_picked)
		return true;
	if (event->kind == EVENT_ENTITY_STATE && query->entities_picked &&
	    query->entities_picked[event->entity])
		return true;

	const struct thread *task = sched_task_of(query->sched, event);
	const struct thread *other = sched_other_of(query->sched, event);

	return (task && task->selected) || (other && other->selected);
}
