/* The observer of the findings. It sees every span, so it keeps little of each. */
#include "lib/analysis/findings/evidence.h"

#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/threads/housekeeping.h"
#include "lib/analysis/waits/wait_cells.h"
#include "lib/query/span_list.h"

#define DELAYS_KEPT 500
#define ENDS_KEPT 4096
#define KINDS_OF_SETTINGS (KIND(EVENT_AFFINITY) | KIND(EVENT_CPU_MAX))

/* Few traces have affinities or quotas, so their observer is apart, and starts at the first. */
struct settings {
	struct analysis_run run;
	struct evidence *evidence;
};

static struct thread_evidence *
slot_of(const struct evidence *evidence, uint32_t index)
{
	return &g_array_index(evidence->threads, struct thread_evidence, index);
}

struct thread_evidence
evidence_of(const struct evidence *evidence, const struct thread *thread)
{
	return thread->index < evidence->threads->len ? *slot_of(evidence, thread->index)
						      : (struct thread_evidence){ 0 };
}

bool
is_timer(struct interrupt interrupt)
{
	return interrupt.kind == INTERRUPT_TIMER ||
	       g_strcmp0(name_text(interrupt.name), "TIMER") == 0;
}

G_GNUC_NO_INLINE static void
spread_load(struct load *load, struct range range, bool waits)
{
	for (; (range.end - load->begin) >> load->shift >= LOAD_BINS; load->shift++) {
		for (size_t i = 0; i < LOAD_BINS / 2; i++)
			load->bins[i] = (struct load_bin){
				load->bins[2 * i].running + load->bins[2 * i + 1].running,
				load->bins[2 * i].waiting + load->bins[2 * i + 1].waiting
			};
		memset(load->bins + LOAD_BINS / 2, 0, sizeof(load->bins) / 2);
	}
	while (range.begin < range.end) {
		const size_t bin = (range.begin - load->begin) >> load->shift;
		const ticks left = ((ticks)1 << load->shift) -
				   ((range.begin - load->begin) & (((ticks)1 << load->shift) - 1));
		const ticks time = MIN(range_length(range), left);

		*(waits ? &load->bins[bin].waiting : &load->bins[bin].running) += time;
		range.begin += time;
	}
}

static inline void
add_load(struct load *load, struct range range, bool waits)
{
	const size_t bin = (range.end - load->begin) >> load->shift;

	if (G_LIKELY(bin < LOAD_BINS && (range.begin - load->begin) >> load->shift == bin))
		*(waits ? &load->bins[bin].waiting : &load->bins[bin].running) +=
			range_length(range);
	else
		spread_load(load, range, waits);
}

static void
add_episode(struct idmap *all, const struct span *span, struct range seen, name_id cause)
{
	struct episodes *episodes = idmap_ensure(all, span->thread->index, sizeof(*episodes));

	episodes->time += range_length(seen);
	episodes->count++;
	if (range_length(seen) > range_length(episodes->worst)) {
		episodes->worst = seen;
		episodes->cause = cause;
		episodes->prio = span->raw->prio;
	}
}

static void
take_throttling(struct evidence *evidence, const struct span *wait)
{
	const ticks end = throttled_until(wait->raw, wait->detail);
	const struct range seen = range_clip((struct range){ wait->whole.begin, end }, wait->seen);

	if (!range_length(seen))
		return;

	add_episode(&evidence->throttled, wait, seen, 0);
	if (!(wait->flags & SPAN_OPEN) && evidence->throttling_ends->len < ENDS_KEPT)
		g_array_append_vals(evidence->throttling_ends,
				    &(struct throttling_end){ wait->thread, end }, 1);
}

/* A waker that was awake throughout was working, and not itself waiting for something to do. */
static void
take_possible_inversion(struct evidence *evidence, const struct span *wait,
			const struct thread *waker)
{
	const struct range sleep = slot_of(evidence, wait->thread->index)->sleep;
	const struct thread_evidence other = evidence_of(evidence, waker);
	const struct range seen = range_clip(sleep, evidence->run.query->selection.window);
	const struct inversion found = {
		{ wait->thread, { seen.begin, MAX(wait->seen.end, seen.end) }, true },
		waker,
		wait->raw->prio,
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
		       slot_of(evidence, parent->index)->sleep.begin;
}

/* It is no fault to wait for a vfork child, to be frozen, or to pause as drivers do. */
static void
take_blocked(struct evidence *evidence, const struct span *span, const struct waker *waker)
{
	const struct thread_evidence *own = slot_of(evidence, span->thread->index);
	const struct range seen = range_clip(own->sleep, evidence->run.query->selection.window);

	if ((waker && (is_vfork_child(evidence, waking_thread(waker), span->thread) ||
		       (waker->is_interrupt && is_timer(waker->interrupt)))) ||
	    own->blocked_cause == evidence->frozen || is_housekeeping(span->thread))
		return;
	*(ticks *)idmap_ensure(&evidence->blocked_times, own->blocked_cause, sizeof(ticks)) +=
		range_length(seen);
	if (range_length(seen) >= BLOCKED_MILLISECONDS * evidence->millisecond)
		add_episode(&evidence->blocked, span, seen, own->blocked_cause);
}

/* This gets only the spans that on_batch() has found to be of interest. */
static void
on_span(void *self, const struct span *span)
{
	struct evidence *evidence = self;
	struct thread_evidence *own = slot_of(evidence, span->thread->index);

	if (span->type == STATE_BLOCKED) {
		own->blocked_cause = causes_name(evidence->diagnosis.causes, span);
		if (span->flags & SPAN_OPEN)
			take_blocked(evidence, span, NULL);
		return;
	}
	if (span->flags & SPAN_THROTTLED)
		take_throttling(evidence, span);

	const struct waker *waker = span_waker(span);
	const struct thread *waking = waker ? waking_thread(waker) : NULL;

	if (own->blocked_cause && own->sleep.end == span->whole.begin)
		take_blocked(evidence, span, waker);
	own->blocked_cause = 0;

	if (waking && span->raw->prio < PRIORITY_FAIR)
		take_possible_inversion(evidence, span, waking);
	if (range_length(span->seen) >= LEAST_MILLISECONDS * evidence->millisecond &&
	    range_length(span->whole) >= evidence->delays.least &&
	    (span->raw->prio < PRIORITY_FAIR ||
	     (waker && waker->is_interrupt && waker->interrupt.kind == INTERRUPT_TIMER)) &&
	    !is_housekeeping(span->thread))
		worst_waits_add(&evidence->delays, span);
}

/* A quota that is lifted within the window still explains the throttling before that. */
static void
take_cpu_max(struct evidence *evidence, const struct event *event, bool is_inside)
{
	struct cpu_max *max = idmap_ensure(&evidence->cpu_maxes, event->cpu_max.path, sizeof(*max));
	const bool is_limited = event->cpu_max.quota != COUNT_UNKNOWN && event->cpu_max.period > 0;

	if (!is_inside)
		*max = (struct cpu_max){ 0 };
	if (is_limited)
		*max = (struct cpu_max){ event->cpu_max.quota, event->cpu_max.period,
					 max->changed || (max->quota &&
							  (max->quota != event->cpu_max.quota ||
							   max->period != event->cpu_max.period)) };
}

static void
on_event(void *self, const struct observed_event *observed)
{
	struct evidence *evidence = ((struct settings *)self)->evidence;
	const struct event *event = observed->event;
	const struct range window = evidence->run.query->selection.window;

	if (event->time >= window.end)
		return;
	if (event->kind == EVENT_CPU_MAX) {
		take_cpu_max(evidence, event, event->time > window.begin);
	} else if (observed->other) {
		struct thread_evidence *own = slot_of(evidence, observed->other->index);

		own->affinity_changed |= event->time > window.begin && own->allowed_cpus &&
					 own->allowed_cpus != event->affinity.cpus;
		own->allowed_cpus = event->affinity.cpus;
	}
}

/* Returns whether the wait needs a closer look. */
static inline bool
take_wait(struct evidence *evidence, const struct raw_span *wait, const struct span_detail *detail,
	  struct range seen)
{
	struct thread_evidence *own = slot_of(evidence, wait->thread);
	const bool is_woken = wait->flags & SPAN_WOKEN;
	const bool is_long =
		range_length(wait->whole) >= LEAST_MILLISECONDS * evidence->millisecond;
	const bool by_timer = is_woken && detail->of.waker.is_interrupt &&
			      detail->of.waker.interrupt.kind == INTERRUPT_TIMER;

	if (is_woken) {
		const struct thread *waker = waking_thread(&detail->of.waker);

		own->woken = wait->whole.begin;
		own->longest_wait = (struct range){ 0 };
		if (waker)
			slot_of(evidence, waker->index)->woke_another = wait->whole.begin;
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
	add_load(&evidence->load, seen, true);
	return (wait->flags & SPAN_THROTTLED) | (wait->prio < PRIORITY_FAIR) | own->blocked_cause |
	       (by_timer & is_long);
}

static inline struct range
seen_part(const struct selection *selection, const struct raw_span *span)
{
	return selects_place(selection, span->whole, span->cpu)
		       ? range_clip(span->whole, selection->window)
		       : (struct range){ selection->window.begin, selection->window.begin };
}

static inline void
take_run(struct evidence *evidence, const struct raw_span *run, struct range seen)
{
	add_load(&evidence->load, seen, false);
	thread_cpus_take(
		&evidence->cpus, run->thread,
		&(struct span){ .seen = run->whole, .cpu = run->cpu, .in_selection = true });
}

/* Returns whether the sleep needs a closer look. */
static inline bool
take_sleep(struct evidence *evidence, const struct raw_span *sleep)
{
	slot_of(evidence, sleep->thread)->sleep = sleep->whole;
	slot_of(evidence, sleep->thread)->blocked_cause = 0;
	return sleep->type == STATE_BLOCKED;
}

/* Runs and time off the CPU do not depend on each other, so each has a loop of its own. */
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
		list_spans(&list, batch, first, TYPE(SPAN_RUN) | TYPE(STATE_RUNNING));
		for (size_t i = 0; i < list.count; i++)
			take_run(evidence, list.spans[i], seen_part(&selection, list.spans[i]));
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
	g_clear_pointer(&evidence->diagnosis.causes, analysis_free);
}

static const struct analysis evidence_analysis = {
	.name = "findings",
	.size = sizeof(struct evidence),
	.begin = begin,
	.observer = { .types = TYPE(STATE_RUNNABLE) | TYPE(STATE_BLOCKED),
		      .start = start,
		      .on_span = on_span,
		      .on_batch = on_batch },
	.clear = clear,
};

static const struct analysis settings_analysis = {
	.name = "settings",
	.size = sizeof(struct settings),
	.observer = { .kinds = KINDS_OF_SETTINGS,
		      .starts_at = KINDS_OF_SETTINGS,
		      .scope = ANY_EVENT,
		      .on_event = on_event },
};

struct evidence *
evidence_begin(GPtrArray *runs, const struct query *query, struct analysis_options options,
	       GError **err)
{
	struct evidence *evidence =
		(struct evidence *)analysis_runs_add(runs, &evidence_analysis, query, options, err);

	if (!evidence)
		return NULL;

	struct settings *settings =
		(struct settings *)analysis_runs_add(runs, &settings_analysis, query, options, err);

	if (!settings)
		return NULL;
	settings->evidence = evidence;
	return evidence;
}
