/* The observer of the findings. It sees every span, so it keeps little of each. */
#include "lib/analysis/findings/evidence.h"

#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/threads/housekeeping.h"
#include "lib/query/span_list.h"

#define DELAYS_KEPT 500
#define LONG_RUNS_KEPT 100
#define STARVATIONS_KEPT 16
#define ENDS_KEPT 4096

struct thread_evidence
evidence_of(const struct evidence *evidence, const struct thread *thread)
{
	return thread->index < evidence->threads->len ? *evidence_slot(evidence, thread->index)
						      : (struct thread_evidence){ 0 };
}

bool
is_timer(struct interrupt interrupt)
{
	return interrupt.kind == INTERRUPT_TIMER ||
	       g_strcmp0(name_text(interrupt.name), "TIMER") == 0;
}

static void
add_episode(struct episodes *episodes, struct range seen, name_id cause, priority prio)
{
	episodes->time += range_length(seen);
	episodes->count++;
	if (range_length(seen) > range_length(episodes->worst)) {
		episodes->worst = seen;
		episodes->cause = cause;
		episodes->prio = prio;
	}
}

static void
take_throttling(struct evidence *evidence, const struct span *wait)
{
	const ticks end = throttled_until(wait->raw, wait->detail);
	const struct range seen = range_clip((struct range){ wait->whole.begin, end }, wait->seen);

	if (!range_length(seen))
		return;

	add_episode(
		idmap_ensure(&evidence->throttled, wait->thread->index, sizeof(struct episodes)),
		seen, 0, wait->raw->prio);
	if (!(wait->flags & SPAN_OPEN) && evidence->throttling_ends->len < ENDS_KEPT)
		g_array_append_vals(evidence->throttling_ends,
				    &(struct throttling_end){ wait->thread, end }, 1);
}

/* A waker that was awake throughout was working, and not itself waiting for something to do. */
static void
take_possible_inversion(struct evidence *evidence, const struct span *wait,
			const struct thread *waker)
{
	const struct range sleep = evidence_slot(evidence, wait->thread->index)->sleep;
	const struct thread_evidence other = evidence_of(evidence, waker);
	const struct range seen = range_clip(sleep, evidence->run.query->selection.window);
	const struct inversion found = {
		{ wait->thread, { seen.begin, MAX(wait->seen.end, seen.end) }, true },
		waker,
		wait->raw->prio,
		range_length(seen),
		MAX(range_length(range_clip(other.last_wait, seen)),
		    range_length(range_clip(other.longest_wait, seen)))
	};
	struct inversion *const first = evidence->inversions, *at = first + INVERSIONS_KEPT - 1;

	if (sleep.end != wait->whole.begin || other.woken > sleep.begin ||
	    other.last_wait_prio <= found.prio || found.time <= at->time ||
	    is_housekeeping(wait->thread))
		return;
	for (; at > first && at[-1].time < found.time; at--)
		*at = at[-1];
	*at = found;
}

/* A parent is blocked from a vfork until its child execs or exits. */
static bool
is_vfork_child(const struct evidence *evidence, const struct thread *child,
	       const struct thread *parent)
{
	return child && child->parent == parent &&
	       (child->pid == PID_NONE || child->pid != parent->pid) &&
	       child->born + evidence->millisecond * BLOCKED_MILLISECONDS >
		       evidence_slot(evidence, parent->index)->sleep.begin;
}

/* It is no fault to wait for a vfork child, to be frozen, or to pause as drivers do. */
G_GNUC_NO_INLINE static void
take_blocked(struct evidence *evidence, uint32_t index, const struct waker *waker)
{
	const struct query *query = evidence->run.query;
	const struct thread *thread = sched_thread(query->sched, index);
	const struct thread_evidence *own = evidence_slot(evidence, index);
	const struct range seen = range_clip(own->sleep, query->selection.window);

	if ((waker && (is_vfork_child(evidence, waking_thread(waker), thread) ||
		       (waker->is_interrupt && is_timer(waker->interrupt)))) ||
	    own->blocked_cause == evidence->frozen || is_housekeeping(thread))
		return;

	struct blocked_sleeps *sleeps = idmap_ensure(&evidence->blocked, index, sizeof(*sleeps));

	*(ticks *)idmap_ensure(&evidence->blocked_times, own->blocked_cause, sizeof(ticks)) +=
		range_length(seen);
	sleeps->time += range_length(seen);
	if (lasts(evidence, range_length(seen), BLOCKED_MILLISECONDS))
		add_episode(&sleeps->long_ones, seen, own->blocked_cause, PRIORITY_UNKNOWN);
}

static void
keep_if_worst(struct worst_waits *worst, const struct span *span)
{
	if (range_length(span->whole) >= worst->least && !is_housekeeping(span->thread))
		worst_waits_add(worst, span);
}

static void
take_notable_wait(struct evidence *evidence, const struct span *wait)
{
	/* Testing span_waker() for NULL makes clang-tidy take the detail to be NULL. */
	const bool is_woken = wait->flags & SPAN_WOKEN;
	const struct waker *waker = &wait->detail->of.waker;
	const struct thread *waking = is_woken ? waking_thread(waker) : NULL;
	const bool is_real_time = wait->raw->prio < PRIORITY_FAIR;

	if (wait->flags & SPAN_THROTTLED)
		take_throttling(evidence, wait);
	if (waking && is_real_time)
		take_possible_inversion(evidence, wait, waking);
	if (lasts(evidence, range_length(wait->seen), LEAST_MILLISECONDS) &&
	    (is_real_time ||
	     (is_woken && waker->is_interrupt && waker->interrupt.kind == INTERRUPT_TIMER)))
		keep_if_worst(&evidence->delays, wait);
	if (!is_real_time && lasts(evidence, range_length(wait->seen), STARVED_MILLISECONDS))
		keep_if_worst(&evidence->starvations, wait);
}

/* This gets only the spans that on_batch() has found to be of interest. */
static void
on_span(void *self, const struct span *span)
{
	struct evidence *evidence = self;

	if (span->type == STATE_RUNNABLE) {
		take_notable_wait(evidence, span);
	} else if (span->type == STATE_RUNNING) {
		keep_if_worst(&evidence->long_runs, span);
	} else {
		evidence_slot(evidence, span->thread->index)->blocked_cause =
			causes_name(evidence->diagnosis.causes, span);
		if (span->flags & SPAN_OPEN)
			take_blocked(evidence, span->thread->index, NULL);
	}
}

/* Returns whether the wait needs a closer look. */
static inline bool
take_wait(struct evidence *evidence, const struct raw_span *wait, const struct span_detail *detail,
	  struct range seen)
{
	struct thread_evidence *own = evidence_slot(evidence, wait->thread);
	const bool is_woken = wait->flags & SPAN_WOKEN;
	const bool is_long =
		range_length(wait->whole) >= LEAST_MILLISECONDS * evidence->millisecond;
	const bool by_timer = is_woken && detail->of.waker.is_interrupt &&
			      detail->of.waker.interrupt.kind == INTERRUPT_TIMER;

	/* The sleep may be in the window, though its end is not. */
	if (G_UNLIKELY(own->blocked_cause) && own->sleep.end == wait->whole.begin)
		take_blocked(evidence, wait->thread, is_woken ? &detail->of.waker : NULL);
	own->blocked_cause = 0;
	if (is_woken) {
		const struct thread *waker = waking_thread(&detail->of.waker);

		own->woken = wait->whole.begin;
		own->longest_wait = (struct range){ 0 };
		if (waker)
			evidence_slot(evidence, waker->index)->woke_another = wait->whole.begin;
	}
	if (by_timer)
		own->timer_prio =
			own->timer_wakeups++ ? MIN(own->timer_prio, wait->prio) : wait->prio;
	if (is_long) {
		own->last_wait = wait->whole;
		own->last_wait_prio = wait->prio;
		if (range_length(wait->whole) > range_length(own->longest_wait))
			own->longest_wait = wait->whole;
	}
	if (G_UNLIKELY(wait->flags & SPAN_THROTTLED))
		seen.begin = CLAMP(detail->throttled_until, seen.begin, seen.end);
	load_add(&evidence->load, seen, true);
	return (wait->flags & SPAN_THROTTLED) | (wait->prio < PRIORITY_FAIR) |
	       (by_timer & is_long) |
	       lasts(evidence, range_length(wait->whole), STARVED_MILLISECONDS);
}

static inline struct range
seen_part(const struct selection *selection, const struct raw_span *span)
{
	return selects_place(selection, span->whole, span->cpu)
		       ? range_clip(span->whole, selection->window)
		       : (struct range){ selection->window.begin, selection->window.begin };
}

/* Returns whether the run needs a closer look. */
static inline bool
take_run(struct evidence *evidence, const struct raw_span *run, struct range seen)
{
	load_add(&evidence->load, seen, false);
	thread_cpus_take(
		&evidence->cpus, run->thread,
		&(struct span){ .seen = run->whole, .cpu = run->cpu, .in_selection = true });
	return G_UNLIKELY(run->prio < PRIORITY_FAIR) &&
	       lasts(evidence, range_length(seen), DELAY_ENOUGH) &&
	       evidence_slot(evidence, run->thread)->timer_wakeups;
}

/* Returns whether the sleep needs a closer look. */
static inline bool
take_sleep(struct evidence *evidence, const struct raw_span *sleep)
{
	evidence_slot(evidence, sleep->thread)->sleep = sleep->whole;
	evidence_slot(evidence, sleep->thread)->blocked_cause = 0;
	return sleep->type == STATE_BLOCKED;
}

/* Which type of span comes next cannot be predicted, so runs have a loop of their own. */
__attribute__((flatten)) static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	struct evidence *evidence = self;
	const struct query *query = evidence->run.query;
	const struct selection selection = query->selection;
	struct span_list list;

	g_array_set_size(evidence->threads,
			 (guint)MAX(evidence->threads->len, sched_thread_count(query->sched)));
	evidence->load.begin = selection.window.begin;
	for (size_t first = 0; first < batch->count; first += SPANS_IN_A_LIST) {
		list_spans(&list, batch, first, TYPES_OFF_CPU);
		for (size_t i = 0; i < list.count; i++) {
			const struct raw_span *span = list.spans[i];
			const size_t index = (size_t)(span - batch->spans);

			if (G_UNLIKELY(span->type == STATE_RUNNABLE
					       ? take_wait(evidence, span, &batch->details[index],
							   seen_part(&selection, span))
					       : take_sleep(evidence, span)))
				observe_one(observer, query, batch, index);
		}
		list_spans(&list, batch, first, TYPE(SPAN_RUN) | TYPE(STATE_RUNNING));
		for (size_t i = 0; i < list.count; i++)
			if (take_run(evidence, list.spans[i], seen_part(&selection, list.spans[i])))
				observe_one(observer, query, batch,
					    (size_t)(list.spans[i] - batch->spans));
	}
}

static void
start(void *self)
{
	struct evidence *evidence = self;

	g_array_set_size(evidence->threads, 0);
	g_array_set_size(evidence->throttling_ends, 0);
	idmap_clear(&evidence->throttled, g_free);
	idmap_clear(&evidence->blocked, g_free);
	idmap_clear(&evidence->blocked_times, g_free);
	idmap_clear(&evidence->cpu_maxes, g_free);
	worst_waits_clear(&evidence->delays);
	worst_waits_clear(&evidence->long_runs);
	worst_waits_clear(&evidence->starvations);
	thread_cpus_clear(&evidence->cpus);
	memset(evidence->inversions, 0, sizeof(evidence->inversions));
	memset(&evidence->load, 0, sizeof(evidence->load));
}

static bool
begin(struct analysis_run *run, GError **err)
{
	struct evidence *evidence = (struct evidence *)run;

	evidence->millisecond = MAX(ticks_from_ns(NS_PER_SECOND / 1000, run->query->hz), 1);
	evidence->threads = g_array_new(FALSE, TRUE, sizeof(struct thread_evidence));
	evidence->throttling_ends = g_array_new(FALSE, FALSE, sizeof(struct throttling_end));
	evidence->frozen = name_for("frozen");
	evidence->delays.limit = DELAYS_KEPT;
	evidence->long_runs.limit = LONG_RUNS_KEPT;
	evidence->starvations.limit = STARVATIONS_KEPT;
	evidence->diagnosis.findings = g_ptr_array_new_with_free_func(finding_free);
	evidence->diagnosis.held_up = g_array_new(FALSE, FALSE, sizeof(struct cause_time));
	evidence->diagnosis.causes =
		analysis_begin(&causes_analysis, run->query, &run->options, err);
	if (!evidence->diagnosis.causes)
		return false;

	const struct observer path = path_observer(evidence->diagnosis.causes);

	run->observer.payloads = path.payloads;
	run->observer.needs = path.needs;
	run->observer.log = path.log;
	return true;
}

static void
clear(struct analysis_run *run)
{
	struct evidence *evidence = (struct evidence *)run;

	start(evidence);
	g_array_unref(evidence->threads);
	g_array_unref(evidence->throttling_ends);
	g_ptr_array_unref(evidence->diagnosis.findings);
	g_array_unref(evidence->diagnosis.held_up);
	g_free(evidence->diagnosis.unexplained);
	g_clear_pointer(&evidence->diagnosis.causes, analysis_free);
}

static const struct analysis evidence_analysis = {
	.name = "findings",
	.size = sizeof(struct evidence),
	.begin = begin,
	.observer = { .types = TYPE(STATE_RUNNING) | TYPE(STATE_RUNNABLE) | TYPE(STATE_BLOCKED),
		      .start = start,
		      .on_span = on_span,
		      .on_batch = on_batch },
	.clear = clear,
};

struct evidence *
evidence_begin(GPtrArray *runs, const struct query *query, struct analysis_options options,
	       GError **err)
{
	struct evidence *evidence =
		(struct evidence *)analysis_runs_add(runs, &evidence_analysis, query, options, err);

	return evidence && settings_begin(runs, evidence, options, err) ? evidence : NULL;
}
