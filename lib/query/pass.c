/* The one driver of the model. Its output goes to the totals, the log and the observers. */
#include "lib/query/pass.h"

#include "lib/base/error.h"

void
pass_select(struct query *query)
{
	const struct coverage *coverage = sched_coverage(query->sched);
	struct selection *selection = &query->selection;

	selection->window =
		query->model_has_first
			? range_clip(coverage->window,
				     range_clip((struct range){ selection->first, TICKS_MAX },
						query->bounds))
			: (struct range){ 0 };
	selection->cpus = coverage->some_cpus ? query->cpus_selected : query->filter->cpus;
	for (uint16_t cpu = 0; query->covered_cpus != coverage->cpu_count && cpu < MAX_CPUS; cpu++)
		query->cpus_selected[cpu] = coverage->cpus[cpu] && query_selects_cpu(query, cpu);
	query->covered_cpus = coverage->cpu_count;
}

static void
resolve_window(struct query *query, const struct extent *extent)
{
	if (!query->first_pass_done)
		query->extent = *extent;
	if (query->window_resolved || !extent->any)
		return;
	query->bounds = interval_resolve(&query->interval, extent->first, extent->last, query->hz);
	query->window_resolved = true;
}

static void
set_first(struct query *query, const struct extent *extent)
{
	if (query->model_has_first || !extent->any)
		return;
	sched_set_first(query->sched, query->selection.first = extent->first);
	query->model_has_first = true;
	pass_select(query);
}

static bool
is_within_limits(const struct query *query, GError **err)
{
	return sched_thread_count(query->sched) <= MAX_THREADS ||
	       fail(err, "more than %d threads", MAX_THREADS);
}

static bool
runs_beside_model(const struct query *query, const struct observer *observer)
{
	return observer->scope & NO_THREADS && !query->picks_threads;
}

static void
observe(const struct pass *pass, struct output *output)
{
	struct query *query = pass->query;

	pass_select(query);
	output->selection = query->selection;
	output->threads = sched_thread_count(query->sched);
	if (query->picks_threads && !query->totals_are_final)
		observe_batch(&pass->counter, query, &output->spans);
	for (size_t i = 0; i < pass->observer_count; i++)
		if (!runs_beside_model(query, &pass->observers[i]) &&
		    (!pass->observers[i].starts_at ||
		     pass->observers[i].starts_at & pass->kinds_so_far))
			observe_batch(&pass->observers[i], query, &output->spans);
}

static void
keep(const struct pass *pass, struct output *output)
{
	struct query *query = pass->query;

	if (!query->totals_are_final)
		totals_add(totals_reserve(&query->totals, output->threads), &output->selection,
			   &output->spans);
	if (pass->wants.log.types)
		span_log_add(query->log, &output->spans, output->selection.window);
	output->spans.count = 0;
}

static void
format_batch(void *self, const struct batch *batch G_GNUC_UNUSED, unsigned worker)
{
	const struct pass *pass = self;

	if (pass->of_worker[worker].batch)
		pass->wants.stages->format(pass->wants.stages->self, worker);
}

static bool
keep_batch(void *self, unsigned worker)
{
	struct pass *pass = self;
	/* A batch that was out of order has not been taken. */
	const struct batch *batch = g_steal_pointer(&pass->of_worker[worker].batch);

	keep(pass, &pass->of_worker[worker]);
	for (size_t i = 0; batch && i < pass->observer_count; i++)
		if (runs_beside_model(pass->query, &pass->observers[i]))
			observe_events(&pass->observers[i], pass->query, batch);
	if (batch && pass->wants.stages)
		pass->wants.stages->deliver(pass->wants.stages->self, worker);
	return true;
}

static void
on_batch(void *self, const struct span_batch *batch)
{
	struct output output = { .spans = *batch };

	if (((const struct pass *)self)->scan.final)
		return;
	observe(self, &output);
	keep(self, &output);
}

static void
start(void *self)
{
	struct pass *pass = self;
	struct query *query = pass->query;
	const struct trace_info *info = query->info;
	const struct sched_pass model = {
		.millisecond = ticks_from_ns(NS_PER_SECOND / 1000, query->hz),
		.declared_cpus = info->cpus,
		.has_events = query->has_events,
		.never_overwritten = info->never_overwritten,
		.events_lack_task = info->events_lack_task,
		.never_throttles = info->never_throttles,
		.needs = pass->wants.needs,
		.kinds = pass->scan.final ? 0 : pass->wants.kinds,
		.on_batch = on_batch,
		.self = pass,
	};

	if (!query->totals_are_final) {
		tallies_clear(query);
		totals_clear(&query->totals);
	}
	if (pass->wants.log.types) {
		g_clear_pointer(&query->log, span_log_free);
		query->log = span_log_new(&pass->wants.log);
	}
	sched_start(query->sched, &model);
	query->window_resolved = query->model_has_first = false;
	query->bounds = (struct range){ 0, interval_is_whole(&query->interval) ? TICKS_MAX : 0 };
	if (query->first_pass_done) {
		resolve_window(query, &query->extent);
		set_first(query, &query->extent);
	}
	for (size_t i = 0; i < pass->observer_count; i++)
		if (pass->observers[i].start)
			pass->observers[i].start(pass->observers[i].self);
}

static void
give_counted(void *self, const struct event *events, size_t count)
{
	const struct pass *pass = self;

	for (size_t i = 0; i < pass->observer_count; i++)
		if (pass->observers[i].on_counted)
			pass->observers[i].on_counted(pass->observers[i].self, events, count);
}

static void
count_batch(void *self, const struct batch *batch, const struct extent *extent)
{
	const struct pass *pass = self;

	resolve_window(pass->query, extent);
	tally_batch(pass->query, batch, &pass->counter);
}

static bool
take_batch(void *self, struct batch *batch, const struct extent *extent, unsigned worker)
{
	struct pass *pass = self;

	if (!pass->scan.count)
		resolve_window(pass->query, extent);
	set_first(pass->query, extent);

	if (pass->take)
		return pass->take(pass, batch, extent, worker) &&
		       is_within_limits(pass->query, NULL);
	pass->of_worker[worker].batch = batch;
	pass->kinds_so_far |= batch->kinds;
	sched_take_batch(pass->query->sched, batch, &pass->of_worker[worker].spans);
	observe(pass, &pass->of_worker[worker]);
	if (pass->wants.stages)
		pass->wants.stages->end_batch(pass->wants.stages->self, worker);
	return is_within_limits(pass->query, NULL);
}

static void
gather_wants(struct pass *pass)
{
	struct query *query = pass->query;
	struct observer *wants = &pass->wants;

	*wants = (struct observer){ .kinds = query->picks_threads && !pass->take ? KINDS_ALL
										 : KIND(EVENT_LOST),
				    .needs = query->standing_needs };
	pass->counter =
		(struct observer){ .self = pass, .kinds = KINDS_ALL, .on_event = tally_one };
	for (size_t i = 0; i < pass->observer_count; i++) {
		const struct observer *observer = &pass->observers[i];

		*(runs_beside_model(query, observer) ? &pass->kinds_beside_model : &wants->kinds) |=
			observer->kinds | observer->log.kinds;
		wants->payloads |= observer->payloads;
		wants->needs |= observer->needs | (observer->cgroup_time ? NEEDS_PROCESSES : 0);
		log_needs_add(&wants->log, &observer->log);
		if (observer->stages)
			wants->stages = observer->stages;
		if (observer->on_counted)
			pass->counter.on_counted = give_counted;
	}
	if (!query->info->pids_from_syscalls)
		wants->needs &= ~(unsigned)NEEDS_PROCESSES;
	query->standing_needs = wants->needs & NEEDS_PROCESSES;
}

/*
 * Has spans cut at moves between cgroups from now on, if some observer goes by cgroup and some
 * thread moved. The first pass tells that. Returns true if they were not cut so before.
 */
static bool
begin_summing_members(const struct pass *pass)
{
	struct query *query = pass->query;
	const struct cgroups *cgroups = sched_cgroups(query->sched);
	bool wanted = false;

	for (size_t i = 0; i < pass->observer_count; i++)
		wanted |= pass->observers[i].cgroup_time != NULL;
	if (!wanted || !cgroups->member_count || query->selection.sums_members)
		return false;
	query->selection.cgroups = cgroups;
	query->selection.sums_members = true;
	query->totals_are_final = false;
	return true;
}

/*
 * A pass reads to the trace's end, even for a window: what a thread was doing in the window, and
 * what it is called, may be told by any later event.
 */
bool
pass_run(struct pass *pass, GError **err)
{
	struct query *query = pass->query;

	gather_wants(pass);
	begin_summing_members(pass);
	pass->scan.wants = (struct wants){ sched_kinds(pass->wants.needs) | pass->wants.kinds |
						   pass->kinds_beside_model,
					   pass->wants.payloads };
	pass->scan.self = pass;
	pass->scan.start = start;
	pass->scan.count = pass->scan.final || query->totals_are_final ? NULL : count_batch;
	pass->scan.take = take_batch;
	pass->scan.format = pass->wants.stages ? format_batch : pass->scan.format;
	pass->scan.deliver = pass->take ? pass->scan.deliver : keep_batch;

	const bool scanned = trace_scan(query->trace, &pass->scan, err);

	for (struct output *output = pass->of_worker;
	     output < pass->of_worker + PIPELINE_MAX_WORKERS; output++) {
		g_free(output->spans.spans);
		g_free(output->spans.details);
		*output = (struct output){ 0 };
	}
	if (!scanned || !is_within_limits(query, err))
		return false;
	if (pass->scan.final)
		return true;
	if (pass->before_finish)
		pass->before_finish(pass);
	sched_set_kernel_end(query->sched, query->info->kernel_end);
	pass->settled =
		sched_finish(query->sched, query->extent.last, query->slots_used, query->kinds);
	pass->settled &= !begin_summing_members(pass);
	query->first_pass_done = true;
	pass_select(query);
	totals_reserve(&query->totals, sched_thread_count(query->sched));
	for (size_t i = 0; pass->settled && i < pass->observer_count; i++)
		pass->settled = !pass->observers[i].needs_another_pass ||
				!pass->observers[i].needs_another_pass(pass->observers[i].self);
	return !pass->wants.log.types || span_log_finish(query->log, err);
}

bool
pass_prepare(struct query *query, GError **err)
{
	const bool picks = filter_picks_threads(query->filter);

	if (query->first_pass_done || (!picks && !interval_needs_last(&query->interval)))
		return true;
	/* Threads go by their last names. While all are selected, this makes the pass meet all. */
	query->picks_threads = picks;
	do {
		if (!pass_run(&(struct pass){ .query = query }, err))
			return false;
	} while (!query->caps->is_complete);
	return !picks || pass_pick_threads(query, err);
}

bool
pass_check_window(const struct query *query, GError **err)
{
	const struct range extent = query_extent(query);

	if (interval_is_whole(&query->interval) || !query->filter->interval_text ||
	    (query->bounds.begin <= extent.end && query->bounds.end > extent.begin &&
	     range_length(query->bounds)))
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
query_run(struct query *query, const struct observer *observers, size_t count, GError **err)
{
	struct pass pass = { .query = query, .observers = observers, .observer_count = count };
	bool ran = pass_prepare(query, err);

	while (ran && !pass.settled)
		ran = pass_run(&pass, err);
	query->totals_are_final = ran;
	if (ran && pass_check_window(query, err) && check_cpus(query, err))
		return true;
	g_prefix_error(err, "%s: ", query->path);
	return false;
}

bool
query_run_once(struct query *query, GError **err)
{
	return query->first_pass_done ||
	       query_run(query, &(struct observer){ .needs = NEEDS_PROCESSES }, 1, err);
}
