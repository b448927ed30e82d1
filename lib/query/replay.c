/* Looking at the last pass again, through the span log. */
#include "lib/query/pass.h"

struct replay {
	struct query *query;
	const struct observer *observer; /* NULL to add up the totals instead */
};

static bool
touches_window(void *self, struct range covered)
{
	const struct range window = ((const struct replay *)self)->query->selection.window;

	return covered.end >= window.begin && covered.begin <= window.end;
}

static void
replay_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	const struct replay *replay = self;

	if (replay->observer)
		observe_batch(replay->observer, replay->query, batch);
	else
		totals_add(&replay->query->totals, &replay->query->selection, batch);
}

static bool
read_log(struct query *query, const struct observer *observer, GError **err)
{
	return span_log_read(
		query->log,
		&(struct log_reader){ &(struct replay){ query, observer },
				      observer ? observer->types | TYPE(SPAN_RUN) | TYPE(SPAN_EVENT)
					       : ~(type_set)0,
				      touches_window, replay_block,
				      .kinds = observer ? observer->kinds : 0,
				      .marker_reach = observer ? observer->marker_reach : 0 },
		err);
}

bool
query_replay(struct query *query, const struct observer *observer, GError **err)
{
	if (!query->log || !span_log_holds(query->log, &observer->log)) {
		struct observer unlogged = *observer;

		unlogged.log = (struct log_needs){ 0 };
		return query_run(query, &unlogged, 1, err);
	}

	if (observer->start)
		observer->start(observer->self);
	return read_log(query, observer, err);
}

void
query_prepare_zoom(struct observer *observer)
{
	observer->log.types = (TYPE(SPAN_TYPES) - 1) & ~TYPE(SPAN_SYSCALL);
	observer->log.kinds |= KIND(EVENT_LOST) | KIND(EVENT_PRIORITY);
	observer->needs |= NEEDS_IDLE_STATES;
	observer->log.every_detail = observer->log.whole_trace = true;
}

static bool
add_up_from_log(struct query *query, GError **err)
{
	totals_reserve(&query->totals, sched_thread_count(query->sched));
	if (!read_log(query, NULL, err))
		return false;
	for (size_t cpu = 0; cpu <= MAX_CPUS; cpu++)
		query->switches += query->totals.cpus[cpu].switches;
	return true;
}

struct query *
query_zoom(const struct query *query, struct range window, const struct observer *observer,
	   GError **err)
{
	struct observer wants = *observer;
	g_autoptr(Query) zoomed = g_memdup2(query, sizeof(*query));

	zoomed->is_zoomed = true;
	zoomed->picks_threads = zoomed->totals_are_final = false;
	zoomed->selection.threads = NULL;
	zoomed->interval = (struct interval){ { BOUND_ABSOLUTE, true, window.begin },
					      { BOUND_ABSOLUTE, true, window.end } };
	zoomed->bounds = window;
	zoomed->totals = (struct totals){ 0 };
	tallies_clear(zoomed);
	pass_select(zoomed);
	query_prepare_zoom(&wants);
	zoomed->borrows_log = query->log && span_log_holds(query->log, &wants.log);
	if ((zoomed->totals_are_final = zoomed->borrows_log))
		return add_up_from_log(zoomed, err) ? g_steal_pointer(&zoomed) : NULL;
	zoomed->log = NULL;
	wants.log.whole_trace = false;
	wants.log.required = true;
	return query_run(zoomed, &wants, 1, err) ? g_steal_pointer(&zoomed) : NULL;
}
