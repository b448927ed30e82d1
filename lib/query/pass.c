/* Running a query: feeding the model and the observer, as many times as it takes. */
#include "lib/query/pass.h"

#include "lib/base/error.h"

struct pass {
	struct query *query;
	const struct observer *observer;
	bool counts; /* unless the last pass's counts still stand */
};

static const struct observer nobody;

void
pass_start(struct query *query, const struct observer *observer)
{
	const struct trace_info *info = trace_info(query->trace);

	query->window_open = query->model_has_window = false;
	sched_set_source(query->sched,
			 (struct sched_source){ ticks_from_ns(NS_PER_SECOND / 1000, query->hz),
						info->cpus, query->has_events,
						info->never_overwritten });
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

	if (pass->counts)
		tallies_clear(query);
	pass_start(query, pass->observer);
	if (pass->observer->start)
		pass->observer->start(pass->observer->self);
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

	if (query->threads_picked)
		tally_if_selected(query, event, observer);
	if (!observer->event || !(observer->kinds & KIND(event->kind)) ||
	    (!observer->replay && !query_selects(query, event)))
		return;
	if (observer->threadless)
		observer->event(observer->self, event, NULL, NULL);
	else
		observer->event(observer->self, event, sched_task_of(query->sched, event),
				sched_other_of(query->sched, event));
}

static void
count_batch(void *self, const struct batch *batch, const struct extent *extent)
{
	const struct pass *pass = self;

	advance_window(pass->query, extent);
	tally_batch(pass->query, batch, pass->observer);
}

static bool
take_batch(void *self, struct batch *batch, const struct extent *extent,
	   unsigned lane G_GNUC_UNUSED)
{
	const struct pass *pass = self;
	struct sched *sched = pass->query->sched;
	const kind_set heard = pass->query->threads_picked ? KINDS_ALL : pass->observer->kinds;

	advance_model(pass->query, extent);
	sched_begin_batch(sched, batch->count, extent->last);
	sched_take_all(sched, batch, heard, hear_event, self);
	return pass_within_limits(pass->query, NULL) && !sched_stop_if_settled(sched, extent->last);
}

/*
 * The first pass reads to the trace's end, even for a window: what a thread was doing in the
 * window, and what it is called, may be told by any later event.
 */
static bool
run_once(struct query *query, const struct observer *observer, bool *settled, GError **err)
{
	const kind_set wanted =
		query->threads_picked ? KINDS_ALL : sched_kinds(observer) | query->also_wanted;
	struct pass pass = { query, observer,
			     !query->counts_stand || query->threads_picked || observer->counted };
	const struct scan scan = {
		.wants = { wanted, observer->payloads },
		.self = &pass,
		.start = start,
		.count = pass.counts ? count_batch : NULL,
		.take = take_batch,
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
	do {
		if (!run_once(query, &nobody, &settled, err))
			return false;
	} while (!sched_knows_threads(query->sched));
	return !picks || pass_pick_threads(query, err);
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
