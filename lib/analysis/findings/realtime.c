/* The findings about threads that have deadlines: inversion, interrupt and higher priority. */
#include "lib/analysis/findings/evidence.h"
#include "lib/analysis/timers/timers.h"
#include "lib/analysis/waits/main_reasons.h"

#define MAX_FINDINGS 3
#define MAX_LATE_TIMERS 100

/* The delays that one thread or interrupt caused. */
struct delays {
	struct reason reason;
	GPtrArray *victims;
	ticks time, longest;
	unsigned count;
	struct path_subject worst; /* the longest of the victim with the highest priority */
	priority prio;
	const struct thread *slept_on; /* in an inversion's worst case */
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
	  const struct thread *slept_on)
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
		delays->slept_on = slept_on;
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
	threads_add(finding->culprits, delays->slept_on);
	finding->time = delays->time;
	return finding;
}

static void
say_repeats(const struct evidence *evidence, struct finding *finding, const struct delays *delays)
{
	if (delays->count == 1)
		return;
	g_string_append_printf(finding->text, "; %u such delays", delays->count);
	if (delays->victims->len > 1)
		g_string_append_printf(finding->text, " of %u threads", delays->victims->len);
	say_time(evidence, finding, " cost ", delays->time);
}

static void
add_inversion(struct evidence *evidence, const struct delays *delays)
{
	struct finding *finding = add_finding(evidence, FINDING_INVERSION, delays);

	say_thread(evidence, finding, "real-time ", delays->worst.thread);
	say_time(evidence, finding, " slept for ", range_length(delays->worst.range));
	say_thread(evidence, finding, " on lower-priority ", delays->slept_on);
	say_time(evidence, finding, ", which waited ", delays->longest);
	say_thread(evidence, finding, " of that behind ",
		   reason_thread(evidence->run.query, delays->reason));
	g_string_append(finding->text, ", whose priority lies between them");
	say_repeats(evidence, finding, delays);
	g_string_append_printf(finding->text,
			       ". Use a mutex with priority inheritance (PTHREAD_PRIO_INHERIT), or "
			       "raise the priority of %s.",
			       query_thread_name(evidence->run.query, delays->slept_on));
	draw_with_why(evidence, finding);
}

/* Sets *main to the longest that the waker waited behind one thread between it and the sleeper. */
static bool
confirm_inversion(const struct evidence *evidence, const struct inversion *inversion,
		  struct main_reason *main, GError **err)
{
	g_autoptr(Path) path =
		path_find(evidence->diagnosis.causes, inversion->subject, false, err);

	for (guint i = 0; path && i < path->parts->len && !main->time; i++) {
		const struct path_part *part = &g_array_index(path->parts, struct path_part, i);
		const struct reason reason = part->activity.reason;

		if (part->activity.thread == inversion->waker && reason.kind == REASON_HIGHER &&
		    thread_own_priority(reason_thread(evidence->run.query, reason)) >
			    inversion->prio)
			*main = (struct main_reason){ reason, part->time };
	}
	return path;
}

static bool
find_inversions(struct evidence *evidence, GError **err)
{
	g_autoptr(GArray) all = delays_new();

	for (size_t i = 0;
	     i < INVERSIONS_KEPT && is_long_delay(evidence, evidence->inversions[i].time); i++) {
		const struct inversion *inversion = &evidence->inversions[i];
		struct main_reason main = { 0 };

		if (!confirm_inversion(evidence, inversion, &main, err))
			return false;
		if (is_long_delay(evidence, main.time))
			add_delay(all, main, inversion->subject, inversion->prio, inversion->waker);
	}
	g_array_sort(all, compare_delays);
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
	struct finding *finding = add_finding(
		evidence, by_interrupt ? FINDING_INTERRUPT : FINDING_HIGHER_PRIORITY, delays);

	say_thread(evidence, finding, delays->prio < PRIORITY_FAIR ? "real-time " : "periodic ",
		   delays->worst.thread);
	say_time(evidence, finding, " waited ", delays->longest);
	append_reason(g_string_append_c(finding->text, ' '), evidence->run.query, delays->reason);
	say_repeats(evidence, finding, delays);
	g_string_append(finding->text, remedy_for(evidence, delays));
	if (by_interrupt || !evidence->run.query->caps->has_wakeups)
		draw_with_svg(evidence, finding, delays->worst.range);
	else
		draw_with_why(evidence, finding);
}

/* Only a hard interrupt holds a timer back. No user can change that migration/N outranks all. */
static bool
is_to_blame(const struct query *query, struct reason reason, bool of_late_timer)
{
	if (reason.kind == REASON_INTERRUPT)
		return !of_late_timer || interrupt_of_value(reason.by).kind != INTERRUPT_SOFTIRQ;
	return reason.kind == REASON_HIGHER && !of_late_timer &&
	       !g_str_has_prefix(reason_by_text(query, reason), "migration/");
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

		const struct late_wakeup worst = timers_lateness(evidence->timers, thread).worst;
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

static bool
find_delays(struct evidence *evidence, GError **err)
{
	const struct query *query = evidence->run.query;
	const GArray *sorted = worst_waits_sorted(&evidence->delays);
	g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
	g_autoptr(GArray) late_timers = waits_new();
	g_autoptr(GArray) all = delays_new();

	add_late_timers(evidence, late_timers);
	g_array_append_vals(waits, late_timers->data, late_timers->len);
	for (guint i = 0; i < sorted->len; i++) {
		const struct wait *wait = &g_array_index(sorted, struct wait, i);

		if (is_long_delay(evidence, range_length(wait->range)) &&
		    has_deadline(evidence, wait) && is_program(evidence, wait->thread))
			g_array_append_val(waits, *wait);
	}

	g_autofree struct main_reason *mains =
		main_reasons_find(query, (const void *)waits->data, waits->len, err);

	for (guint i = 0; mains && i < waits->len; i++) {
		const struct wait *wait = &g_array_index(waits, struct wait, i);
		const struct reason reason = mains[i].reason;

		if (is_to_blame(query, reason, i < late_timers->len) &&
		    is_long_delay(evidence, mains[i].time))
			add_delay(all, mains[i],
				  (struct path_subject){
					  wait->thread,
					  range_clip(wait->range, query_window(query)), false },
				  MIN(wait->prio, PRIORITY_FAIR), NULL);
	}
	g_array_sort(all, compare_delays);
	for (guint i = 0; i < MIN(all->len, MAX_FINDINGS); i++)
		if (!is_a_symptom(evidence, &g_array_index(all, struct delays, i)))
			add_delays(evidence, &g_array_index(all, struct delays, i));
	return mains;
}

bool
find_realtime(struct evidence *evidence, GError **err)
{
	return find_inversions(evidence, err) && find_delays(evidence, err);
}
