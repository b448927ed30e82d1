/* Running a query: selecting events, counting them, and feeding the model and the observer. */
#include "lib/trace/pass.h"

#include "lib/base/error.h"

#define KINDS_COUNTED_AS_SWITCHES                                                                  \
	(KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) | KIND(EVENT_ENTITY_STATE))

struct pass {
	struct query *query;
	const struct observer *observer;
	kind_set wanted;
	bool counts; /* unless the last pass's counts still stand */
};

static const struct observer nobody;

void
pass_start(struct query *query, const struct observer *observer)
{
	query->window_open = query->model_has_window = false;
	sched_start(query->sched, observer, query->filter->cpus);
	if (query->surveyed)
		pass_advance(query, &query->extent);
	else
		query->window =
			(struct range){ 0, interval_is_whole(&query->interval) ? TICKS_MAX : 0 };
}

static void
advance_window(struct query *query, const struct extent *extent)
{
	if (!query->surveyed)
		query->extent = *extent;
	if (query->window_open || !extent->any)
		return;
	query->window = interval_resolve(&query->interval, extent->first, extent->last, query->hz);
	query->window_open = true;
}

static void
advance_model(struct query *query, const struct extent *extent)
{
	if (query->model_has_window || !extent->any)
		return;
	sched_open_window(query->sched, query->window, extent->first);
	query->model_has_window = true;
}

void
pass_advance(struct query *query, const struct extent *extent)
{
	advance_window(query, extent);
	advance_model(query, extent);
}

bool
pass_within_limits(const struct query *query, GError **err)
{
	return sched_thread_count(query->sched) <= MAX_THREADS ||
	       fail(err, "more than %d threads", MAX_THREADS);
}

static void
start(void *self)
{
	const struct pass *pass = self;
	struct query *query = pass->query;

	if (pass->counts) {
		memset(query->tallies, 0, query->slots_used * sizeof(*query->tallies));
		query->tallies[MAX_CPUS] = (struct tally){ 0 };
		query->switches = 0;
	}
	pass_start(query, pass->observer);
	if (pass->observer->start)
		pass->observer->start(pass->observer->self);
}

static inline bool
is_countable(const struct event *event)
{
	return event->type && !(event->flags & EVENT_TIMELESS);
}

bool
query_selects(const struct query *query, const struct event *event)
{
	return pass_selects_thread(query, event) && pass_selects_place(query, event);
}

/* After the model has taken it. */
static void
hear_event(void *self, const struct event *event)
{
	const struct pass *pass = self;
	struct query *query = pass->query;
	const struct observer *observer = pass->observer;

	if (query->threads_picked && is_countable(event) && query_selects(query, event)) {
		tally_event(&query->tallies[MIN(event->cpu, MAX_CPUS)], event);
		query->switches += KINDS_COUNTED_AS_SWITCHES >> event->kind & 1;
		if (observer->counted)
			observer->counted(observer->self, event);
	}
	if (!observer->event || !(observer->kinds & KIND(event->kind)) ||
	    (!observer->replay && !query_selects(query, event)))
		return;
	if (observer->threadless)
		observer->event(observer->self, event, NULL, NULL);
	else
		observer->event(observer->self, event, sched_task_of(query->sched, event),
				sched_other_of(query->sched, event));
}

G_GNUC_NO_INLINE static void
note_cpu(struct query *query, size_t slot)
{
	query->has_events[slot] = true;
	if (slot < MAX_CPUS)
		query->slots_used = MAX(query->slots_used, slot + 1);
}

G_ALWAYS_INLINE static inline void
count_within(const struct pass *pass, const struct batch *batch, const struct range *window,
	     const bool *cpus, void (*counted)(void *self, const struct event *))
{
	struct query *query = pass->query;
	const struct event *event = batch->events;
	kind_set kinds = 0;
	size_t switches = 0;

	for (const struct event *const end = event + batch->count; event < end; event++) {
		const size_t slot = MIN((size_t)event->cpu, MAX_CPUS);
		const unsigned kind = event->kind;

		kinds |= KIND(kind);
		if (G_UNLIKELY(!event->type) || G_UNLIKELY(event->flags & EVENT_TIMELESS) ||
		    (window && !range_holds(*window, event->time)) ||
		    (cpus && (slot == MAX_CPUS || !cpus[slot]))) {
			if (!query->has_events[slot] &&
			    (is_countable(event) || kind == EVENT_SWITCH))
				note_cpu(query, slot);
			continue;
		}
		switches += KINDS_COUNTED_AS_SWITCHES >> kind & 1;
		if (G_UNLIKELY(tally_event(&query->tallies[slot], event)))
			note_cpu(query, slot);
		if (counted)
			counted(pass->observer->self, event);
	}
	query->kinds |= kinds;
	if (switches) /* with threads picked, another stage counts them */
		query->switches += switches;
}

/* Notes which CPUs and kinds occur, and counts the selected events, unless that takes the model. */
static void
count_events(void *self, const struct batch *batch, const struct extent *extent)
{
	const struct pass *pass = self;
	struct query *query = pass->query;

	advance_window(query, extent);

	const struct range window = query->threads_picked ? (struct range){ 0 } : query->window;
	const bool *const cpus = query->filter->cpus;

	/* The usual case is compiled apart, with its tests folded away. */
	if (!window.begin && window.end == TICKS_MAX && !cpus && !pass->observer->counted)
		count_within(pass, batch, NULL, NULL, NULL);
	else
		count_within(pass, batch, &window, cpus, pass->observer->counted);
}

static bool
take(void *self, struct batch *batch, const struct extent *extent, unsigned lane G_GNUC_UNUSED)
{
	const struct pass *pass = self;
	struct sched *sched = pass->query->sched;
	const kind_set heard = pass->query->threads_picked ? KINDS_ALL : pass->observer->kinds;

	advance_model(pass->query, extent);
	sched_begin_batch(sched, batch->count, extent->last);
	sched_take_all(sched, batch->wanted, batch->wanted_count, heard, hear_event, self);
	return pass_within_limits(pass->query, NULL) && !sched_stop_if_settled(sched, extent->last);
}

/*
 * The first pass reads to the trace's end, even for a window: what a thread was doing in the
 * window, and what it is called, may be told by any later event.
 */
static bool
run_once(struct query *query, const struct observer *observer, bool *settled, GError **err)
{
	struct pass pass = { query, observer,
			     query->threads_picked ? KINDS_ALL
						   : sched_kinds(observer) | query->also_wanted,
			     !query->counts_stand || query->threads_picked || observer->counted };
	const struct scan scan = {
		.wants = { pass.wanted, observer->payloads },
		.self = &pass,
		.start = start,
		.count = pass.counts ? count_events : NULL,
		.take = take,
	};

	if (!trace_scan(query->trace, &scan, err) || !pass_within_limits(query, err))
		return false;
	*settled = sched_finish(query->sched, query->extent.last, query->slots_used, query->kinds);
	query->counts_stand = !query->threads_picked &&
			      (query->surveyed || !interval_needs_last(&query->interval));
	query->surveyed = true;
	return true;
}

bool
pass_prepare(struct query *query, GError **err)
{
	const bool picks = filter_picks_threads(query->filter);
	bool settled;

	if (query->surveyed || (!picks && !interval_needs_last(&query->interval)))
		return true;
	/* Threads go by their last names. While all are selected, this makes the pass meet all. */
	query->threads_picked = picks;
	return run_once(query, &nobody, &settled, err) && (!picks || pass_pick_threads(query, err));
}

bool
pass_check_window(const struct query *query, GError **err)
{
	const struct range extent = query_extent(query);

	if (interval_is_whole(&query->interval) || !query->filter->interval_text ||
	    (query->window.begin <= extent.end && query->window.end > extent.begin &&
	     range_length(query->window)))
		return true;

	g_autofree char *length = duration_text(range_length(extent), query->hz);
	g_autofree char *span = interval_spell_absolute(extent, query->hz);
	const int start_length = (int)strcspn(span, ":");

	return misuse(err, "-i %s misses the trace, which lasts %s (%s); all of it is -i %.*s:%s",
		      query->filter->interval_text, length, span, start_length, span,
		      query->hz ? ", or from its first event -i 0ms:" : "");
}

static bool
check_cpus(const struct query *query, GError **err)
{
	if (!query->filter->cpus)
		return true;
	for (size_t cpu = 0; cpu < query->slots_used; cpu++)
		if (query_shows_cpu(query, cpu))
			return true;
	if (!query->slots_used)
		return fail(err, "--cpu: the events of this trace have no CPU number");
	return fail(err, "--cpu: no events there; the highest CPU with events is %zu",
		    query->slots_used - 1);
}

bool
query_run(struct query *query, const struct observer *observer, GError **err)
{
	bool settled = false, ran = pass_prepare(query, err);

	while (ran && !settled)
		ran = run_once(query, observer ? observer : &nobody, &settled, err);
	if (ran && pass_check_window(query, err) && check_cpus(query, err))
		return true;
	g_prefix_error(err, "%s: ", query->path);
	return false;
}

bool
query_survey(struct query *query, GError **err)
{
	return query->surveyed || query_run(query, NULL, err);
}
