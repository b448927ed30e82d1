/* The findings about priorities and deadlines: inversion, interrupt and higher priority. */
#include "lib/analysis/findings/evidence.h"
#include "lib/analysis/timers/timers.h"
#include "lib/analysis/waits/main_reasons.h"

#define MAX_FINDINGS 3
#define MAX_LATE_TIMERS 100
/* These stand for the priorities of fair victims. */
#define PRIORITY_PERIODIC PRIORITY_FAIR
#define PRIORITY_NO_DEADLINE (PRIORITY_FAIR + 1)

/* The delays that one thread or interrupt caused. */
struct delays {
	struct reason reason;
	GPtrArray *victims;
	ticks time, longest;
	unsigned count;
	struct path_subject worst; /* the longest of the victim with the highest priority */
	priority prio;
	const struct inversion *inversion; /* of the worst case; may be NULL */
	bool is_partial;		   /* there were too many to look at all */
};

static bool
is_long_delay(const struct evidence *evidence, ticks time)
{
	return is_notable(evidence, time, DELAY_PART) || lasts(evidence, time, DELAY_ENOUGH);
}

static void
clear_delays(void *delays)
{
	g_ptr_array_unref(((struct delays *)delays)->victims);
}

static GArray *
delays_new(void)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct delays));

	g_array_set_clear_func(all, clear_delays);
	return all;
}

static void
add_delay(GArray *all, struct main_reason main, struct path_subject subject, priority prio,
	  const struct inversion *inversion)
{
	guint at = 0;

	while (at < all->len &&
	       (g_array_index(all, struct delays, at).reason.kind != main.reason.kind ||
		g_array_index(all, struct delays, at).reason.by != main.reason.by))
		at++;
	if (at == all->len)
		g_array_append_vals(all,
				    &(struct delays){ main.reason, .victims = g_ptr_array_new(),
						      .prio = PRIORITY_UNKNOWN },
				    1);

	struct delays *delays = &g_array_index(all, struct delays, at);

	threads_add(delays->victims, subject.thread);
	delays->time += main.time;
	delays->count++;
	if (prio < delays->prio || (prio == delays->prio && main.time > delays->longest)) {
		delays->prio = prio;
		delays->longest = main.time;
		delays->worst = subject;
		delays->inversion = inversion;
	}
}

static int
compare_delays(const void *left, const void *right)
{
	const ticks a = ((const struct delays *)left)->time,
		    b = ((const struct delays *)right)->time;

	return (a < b) - (a > b);
}

static void
sort_delays(GArray *all, bool is_partial)
{
	for (guint i = 0; i < all->len; i++)
		g_array_index(all, struct delays, i).is_partial = is_partial;
	g_array_sort(all, compare_delays);
}

static void
say_thread(const struct evidence *evidence, struct finding *finding, const char *words,
	   const struct thread *thread)
{
	append_thread(g_string_append(finding->text, words), evidence->run.query, thread);
}

static struct finding *
add_finding(struct evidence *evidence, enum finding_kind kind, const struct delays *delays)
{
	struct finding *finding = finding_add(evidence, kind, delays->worst);

	threads_add(finding->victims, delays->worst.thread);
	for (guint i = 0; i < delays->victims->len; i++)
		threads_add(finding->victims, delays->victims->pdata[i]);
	threads_add(finding->culprits, reason_thread(evidence->run.query, delays->reason));
	threads_add(finding->culprits, delays->inversion ? delays->inversion->waker : NULL);
	finding->lacks_deadline = delays->prio == PRIORITY_NO_DEADLINE;
	finding->time = delays->time;
	return finding;
}

static void
say_repeats(const struct evidence *evidence, struct finding *finding, const struct delays *delays)
{
	if (delays->count == 1)
		return;
	g_string_append_printf(finding->text, "; %s%u such delays",
			       delays->is_partial ? "the worst " : "", delays->count);
	if (delays->victims->len > 1)
		g_string_append_printf(finding->text, " of %u threads", delays->victims->len);
	say_time(evidence, finding, " cost ", delays->time);
}

static void
add_inversion(struct evidence *evidence, const struct delays *delays)
{
	struct finding *finding = add_finding(evidence, FINDING_INVERSION, delays);

	say_thread(evidence, finding, "real-time ", delays->worst.thread);
	say_time(evidence, finding, " slept for ", delays->inversion->slept);
	say_thread(evidence, finding, " on lower-priority ", delays->inversion->waker);
	say_time(evidence, finding, ", which waited ", delays->longest);
	say_thread(evidence, finding, " of that behind ",
		   reason_thread(evidence->run.query, delays->reason));
	g_string_append(finding->text, ", whose priority lies between them");
	say_repeats(evidence, finding, delays);
	g_string_append_printf(finding->text,
			       ". Use a mutex with priority inheritance (PTHREAD_PRIO_INHERIT), or "
			       "raise the priority of %s.",
			       query_thread_name(evidence->run.query, delays->inversion->waker));
	draw_with_why(evidence, finding);
}

struct priority_search {
	struct path_subject subject;
	priority highest;
};

static void
search_priority(void *self, const struct span_batch *batch)
{
	struct priority_search *search = self;

	for (const struct raw_span *span = batch->spans; span < batch->spans + batch->count; span++)
		if (span->thread == search->subject.thread->index &&
		    (span->type == SPAN_RUN || span->type == STATE_RUNNING) &&
		    range_length(range_clip(span->whole, search->subject.range)))
			search->highest = MIN(search->highest, span->prio);
}

/* Sets *main to the longest that the waker waited behind one thread between it and the sleeper. */
static bool
confirm_inversion(const struct evidence *evidence, const struct inversion *inversion,
		  struct main_reason *main, GError **err)
{
	const struct range range = inversion->subject.range;
	g_autoptr(Path) path =
		path_find(evidence->diagnosis.causes, inversion->subject, false, err);

	for (guint i = 0, tries = 0;
	     path && i < path->parts->len && !main->time && tries < MAX_TRIES; i++) {
		const struct path_part *part = &g_array_index(path->parts, struct path_part, i);
		const struct reason reason = part->activity.reason;
		struct priority_search search = { { reason_thread(evidence->run.query, reason),
						    range, false },
						  PRIORITY_UNKNOWN };

		if (part->activity.thread != inversion->waker || reason.kind != REASON_HIGHER)
			continue;
		tries++;
		if (!read_spans(evidence, range, TYPE(SPAN_RUN) | TYPE(STATE_RUNNING),
				search_priority, &search, err))
			return false;
		if (search.highest > inversion->prio)
			*main = (struct main_reason){ reason, part->time };
	}
	return path;
}

static bool
find_inversions(struct evidence *evidence, GError **err)
{
	g_autoptr(GArray) all = delays_new();
	bool is_partial = false;

	for (size_t i = 0;
	     i < INVERSIONS_KEPT && is_long_delay(evidence, evidence->inversions[i].time); i++) {
		const struct inversion *inversion = &evidence->inversions[i];
		struct main_reason main = { 0 };

		if (!confirm_inversion(evidence, inversion, &main, err))
			return false;
		if (!is_long_delay(evidence, main.time))
			continue;
		add_delay(all, main, inversion->subject, inversion->prio, inversion);
		is_partial = i == INVERSIONS_KEPT - 1;
	}
	sort_delays(all, is_partial);
	for (guint i = 0; i < MIN(all->len, MAX_FINDINGS); i++)
		add_inversion(evidence, &g_array_index(all, struct delays, i));
	return true;
}

static bool
has_deadline(const struct evidence *evidence, const struct wait *wait)
{
	const struct thread *thread = wait->thread;
	const uint32_t wakeups = evidence_of(evidence, thread).timer_wakeups;
	const ticks life = (thread->died ? thread->death : query_extent(evidence->run.query).end) -
			   thread->born;

	return wait->prio < PRIORITY_FAIR ||
	       (wakeups >= PERIODIC_WAKEUPS && range_length(wait->range) > life / wakeups / 2);
}

/* A late thread makes others late in turn, and is itself late again for smaller reasons. */
static bool
is_a_symptom(const struct evidence *evidence, const struct delays *delays)
{
	const GPtrArray *findings = evidence->diagnosis.findings;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *earlier = findings->pdata[i];
		const bool is_smaller = delays->time < earlier->time / SYMPTOM_PART;

		if (earlier->kind == FINDING_INVERSION &&
		    g_ptr_array_find(earlier->culprits, delays->worst.thread, NULL))
			return true;
		if ((is_smaller &&
		     g_ptr_array_find(earlier->victims, delays->worst.thread, NULL)) ||
		    g_ptr_array_find(earlier->victims,
				     reason_thread(evidence->run.query, delays->reason), NULL))
			return true;
	}
	return false;
}

static const char *
remedy_for(const struct evidence *evidence, const struct delays *delays)
{
	const struct thread *culprit = reason_thread(evidence->run.query, delays->reason);

	if (!culprit)
		return ". Move the interrupt, or what causes it, to another CPU.";
	return culprit->boosted && thread_own_priority(culprit) >= delays->prio
		       ? ". That priority was inherited through a lock; hold it for less time."
		       : ". Put them on different CPUs, or change their priorities.";
}

static void
add_delays(struct evidence *evidence, const struct delays *delays)
{
	const bool by_interrupt = delays->reason.kind == REASON_INTERRUPT;
	const char *by = reason_by_text(evidence->run.query, delays->reason);
	struct finding *finding = add_finding(
		evidence, by_interrupt ? FINDING_INTERRUPT : FINDING_HIGHER_PRIORITY, delays);

	say_thread(evidence, finding,
		   delays->prio < PRIORITY_FAIR	       ? "real-time "
		   : delays->prio == PRIORITY_PERIODIC ? "periodic "
						       : "",
		   delays->worst.thread);
	/* An interrupt may also delay a thread that runs, or whose timer is due. */
	say_time(evidence, finding, by_interrupt ? " was delayed " : " waited ", delays->longest);
	if (by_interrupt)
		g_string_append_printf(finding->text, " by %s", by ? by : "an interrupt");
	else
		append_reason(g_string_append_c(finding->text, ' '), evidence->run.query,
			      delays->reason);
	say_repeats(evidence, finding, delays);
	g_string_append(finding->text, remedy_for(evidence, delays));
	if (by_interrupt || !evidence->run.query->caps->has_wakeups)
		draw_with_svg(evidence, finding, delays->worst.range);
	else
		draw_with_why(evidence, finding);
}

/* The times in which a thread may have been delayed. */
enum delay_type {
	LATE_TIMER,
	LONG_RUN,
	DEADLINE_WAIT,
	STARVATION,
	DELAY_TYPES
};

/* Only a hard interrupt holds a timer back. No user can change that migration/N outranks all. */
static bool
is_to_blame(const struct evidence *evidence, struct main_reason main, enum delay_type type)
{
	const struct reason reason = main.reason;

	if (type == LONG_RUN || type == STARVATION
		    ? !lasts(evidence, main.time,
			     type == LONG_RUN ? DELAY_ENOUGH : STARVED_MILLISECONDS)
		    : !is_long_delay(evidence, main.time))
		return false;
	if (reason.kind == REASON_INTERRUPT)
		return type != STARVATION &&
		       (type != LATE_TIMER ||
			interrupt_of_value(reason.by).kind != INTERRUPT_SOFTIRQ);
	return reason.kind == REASON_HIGHER && type >= DEADLINE_WAIT &&
	       !g_str_has_prefix(reason_by_text(evidence->run.query, reason), "migration/");
}

/*
 * An interrupt that holds back a thread's timer delays it before its wait begins. This adds that
 * part of each real-time thread's most delayed wake-up, as if it were a wait.
 */
static void
add_late_timers(const struct evidence *evidence, GArray *waits)
{
	const struct query *query = evidence->run.query;

	for (size_t i = 0; i < sched_thread_count(query->sched) && waits->len < MAX_LATE_TIMERS;
	     i++) {
		const struct thread *thread = sched_thread(query->sched, i);
		const struct thread_evidence own = evidence_of(evidence, thread);

		if (!own.timer_wakeups || own.timer_prio >= PRIORITY_FAIR ||
		    !is_program(evidence, thread))
			continue;

		const struct late_wakeup worst = timers_worst_wakeup(evidence->timers, thread);
		const struct range late = { MIN(worst.late.begin + worst.slack, worst.woken),
					    worst.woken };
		struct wait wait = { late, thread, worst.cpu, .prio = own.timer_prio,
				     .throttled_until = late.begin };

		if (!is_long_delay(evidence, range_length(late)))
			continue;
		wait.queues = g_array_new(FALSE, FALSE, sizeof(struct queued));
		g_array_append_vals(wait.queues, &(struct queued){ late, worst.cpu }, 1);
		g_array_append_val(waits, wait);
	}
}

/* The same time may be a delay of several types, and counts as the first. */
static bool
is_among(const GArray *waits, size_t count, const struct wait *wait)
{
	for (size_t i = 0; i < count; i++) {
		const struct wait *other = &g_array_index(waits, struct wait, i);

		if (other->thread == wait->thread &&
		    range_length(range_clip(other->range, wait->range)))
			return true;
	}
	return false;
}

/* Adds those that matter of the worst. Returns true if some that matter were not kept. */
static bool
add_worst(const struct evidence *evidence, GArray *waits, struct worst_waits *worst,
	  enum delay_type type)
{
	const GArray *sorted = worst_waits_sorted(worst);
	const size_t earlier = waits->len;

	for (guint i = 0; i < sorted->len; i++) {
		const struct wait *wait = &g_array_index(sorted, struct wait, i);

		if (is_long_delay(evidence, range_length(wait->range)) &&
		    (type != DEADLINE_WAIT || has_deadline(evidence, wait)) &&
		    is_program(evidence, wait->thread) && !is_among(waits, earlier, wait))
			g_array_append_val(waits, *wait);
	}
	return is_long_delay(evidence, worst->least);
}

static bool
find_delays(struct evidence *evidence, GError **err)
{
	const struct query *query = evidence->run.query;
	const GPtrArray *findings = evidence->diagnosis.findings;
	struct worst_waits *const worst[DELAY_TYPES] = { NULL, &evidence->long_runs,
							 &evidence->delays,
							 &evidence->starvations };
	g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
	g_autoptr(GArray) late_timers = waits_new();
	g_autoptr(GArray) all = delays_new();
	size_t ends[DELAY_TYPES]; /* of each type's part of `waits` */
	bool was_cut[DELAY_TYPES] = { false }, is_partial = false;

	add_late_timers(evidence, late_timers);
	ends[LATE_TIMER] = g_array_append_vals(waits, late_timers->data, late_timers->len)->len;
	for (enum delay_type type = LONG_RUN; type < DELAY_TYPES; ends[type++] = waits->len)
		was_cut[type] = add_worst(evidence, waits, worst[type], type);

	g_autofree struct main_reason *mains =
		main_reasons_find(query, (const void *)waits->data, waits->len, err);
	enum delay_type type = LATE_TIMER;

	for (guint i = 0; mains && i < waits->len; i++) {
		const struct wait *wait = &g_array_index(waits, struct wait, i);

		while (i >= ends[type])
			type++;
		if (!is_to_blame(evidence, mains[i], type))
			continue;
		is_partial |= was_cut[type];
		add_delay(all, mains[i],
			  (struct path_subject){ wait->thread,
						 range_clip(wait->range, query_window(query)),
						 false },
			  type == STARVATION ? PRIORITY_NO_DEADLINE
					     : MIN(wait->prio, PRIORITY_PERIODIC),
			  NULL);
	}
	sort_delays(all, is_partial);
	for (guint i = 0, had = findings->len; i < all->len && findings->len < had + MAX_FINDINGS;
	     i++)
		if (!is_a_symptom(evidence, &g_array_index(all, struct delays, i)))
			add_delays(evidence, &g_array_index(all, struct delays, i));
	return mains;
}

bool
find_realtime(struct evidence *evidence, GError **err)
{
	return find_inversions(evidence, err) && find_delays(evidence, err);
}
