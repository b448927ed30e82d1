/* A pass from start to finish, and what it concludes. */
#include "lib/sched/model.h"

#include <string.h>

/* A reader may give the other kinds in the name of a thread that does not run. */
#define KINDS_IN_CURRENT_THREAD                                                                    \
	(KIND(EVENT_OTHER) | KINDS_READYING | KIND(EVENT_FORK) | KINDS_INTERRUPT | KINDS_SYSCALL | \
	 KINDS_LOCK | KIND(EVENT_MARK))
#define KINDS_RECORDING_SWITCHES                                                                   \
	(KINDS_READYING | KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_IN) | KIND(EVENT_SWITCH_OUT))

struct sched *
sched_new(void)
{
	struct sched *sched = g_new0(struct sched, 1);

	sched->threads = g_ptr_array_new_with_free_func(g_free);
	sched->first_lives = g_ptr_array_new();
	prev_state_set_bug(sched, STATES_SOUND);
	return sched;
}

void
sched_set_source(struct sched *sched, struct sched_source source)
{
	sched->source = source;
}

void
sched_free(struct sched *sched)
{
	lives_forget(sched);
	g_ptr_array_unref(sched->threads);
	g_ptr_array_unref(sched->first_lives);
	idmap_clear(&sched->syscalls.exited, NULL);
	idmap_clear(&sched->syscalls.returned, NULL);
	idmap_clear(&sched->syscalls.ignored, NULL);
	idmap_clear(&sched->declared_idle, NULL);
	gaps_clear(&sched->gaps);
	gaps_clear(&sched->suspends);
	for (size_t cpu = 0; sched->unrecorded && cpu < MAX_CPUS; cpu++)
		gaps_clear(&sched->unrecorded[cpu]);
	g_free(sched->unrecorded);
	missing_clear(sched);
	g_free(sched);
}

void
sched_declare_idle(struct sched *sched, task_id id)
{
	idmap_set(&sched->declared_idle, id, sched);
}

kind_set
sched_kinds(const struct observer *observer)
{
	kind_set kinds = KINDS_SCHEDULER | observer->kinds;

	if (observer->interrupt || observer->wakers)
		kinds |= KINDS_INTERRUPT;
	if (observer->syscall || observer->in_kernel || observer->syscalls)
		kinds |= KINDS_SYSCALL;
	return kinds;
}

static unsigned
or_all(unsigned states)
{
	return states ? states : STATES_ALL;
}

void
sched_start(struct sched *sched, const struct observer *observer, const bool *cpus)
{
	sched->observer = *observer;
	sched->observer.states = observer->span ? or_all(observer->states) : 0;
	sched->observer.cpu_states = observer->slice ? or_all(observer->cpu_states) : 0;
	for (enum brief_kind kind = 0; kind < BRIEF_KINDS; kind++)
		sched->held[kind].count = 0;
	/* A pass that did not finish met its events out of order, so its lives are not to be kept.
	 */
	if (sched->informed) {
		lives_rewind(sched);
	} else {
		lives_forget(sched);
		gaps_clear(&sched->suspends);
		memset(sched->stopped_cpus, 0, sizeof(sched->stopped_cpus));
	}
	memset(sched->cpus, 0, sched->cpu_count * sizeof(*sched->cpus));
	missing_clear(sched);
	idmap_clear(&sched->syscalls.returned, NULL);
	sched->first_switch = sched->suspended_at = TICKS_MAX;
	sched->witness = (struct witness){ 0 };
	sched->cpu_count = 0;
	sched->counting = (struct trace_caps){ 0 };
	sched->stated = (struct stated){ 0 };
	memset(sched->departures, 0, sizeof(sched->departures));
	sched->settled_threads = 0;
	sched->brief_below = 0;
	sched->idled_too_late = sched->stopped_early = false;
	sched->selected_cpus = cpus;
	sched_open_window(sched, (struct range){ 0 }, 0);
}

void
set_window(struct sched *sched, struct range window)
{
	sched->window = window;
	sched->all_plain = sched->selected_cpus || sched->gaps.count || sched->suspends.count ||
					   sched->filtered_by_pid
				   ? (struct range){ 0 }
				   : window;
}

void
sched_open_window(struct sched *sched, struct range window, ticks first)
{
	/* An event that has no time may begin a span at 0. */
	set_window(sched, range_clip((struct range){ first, TICKS_MAX }, window));
	sched->first = sched->latest_switch = first;
}

/* The window can only prove to be longer than it is so far. */
void
sched_begin_batch(struct sched *sched, size_t events, ticks last)
{
	const ticks so_far =
		range_length(range_clip((struct range){ sched->first, last }, sched->window));

	if (sched->observer.parts)
		sched->brief_below = MIN(so_far / sched->observer.parts, 1U << BRIEF_LENGTH_BITS);
	lives_warm(sched, events);
	cache_claim(sched->cpus, sched->cpu_count * sizeof(*sched->cpus));
}

G_GNUC_NO_INLINE void
release_briefs(struct sched *sched, enum brief_kind kind)
{
	struct held_briefs *held = &sched->held[kind];

	if (held->count)
		sched->observer.briefs(sched->observer.self, kind, held->briefs, held->count);
	held->count = 0;
}

const struct thread *
sched_running(const struct sched *sched, uint16_t cpu)
{
	return cpu == CPU_NONE || sched->cpus[cpu].lost ? NULL : sched->cpus[cpu].came;
}

/* An event can only happen in the thread that is on its CPU. */
static inline void
check_context(struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE)
		return;

	const struct thread *came = sched->cpus[event->cpu].came;

	if (G_UNLIKELY(!sched->cpus[event->cpu].first_seen))
		sched->cpus[event->cpu].first_seen = event->time;
	sched->cpus[event->cpu].last_seen = event->time;
	if (G_UNLIKELY((!came || came->id != event->task) & (event->task != TASK_NONE) &
		       (KINDS_IN_CURRENT_THREAD >> event->kind & 1)))
		missing_check_context(sched, event);
}

static inline void
take(struct sched *sched, const struct event *event, struct thread *hint)
{
	static void (*const takers[EVENT_KIND_COUNT])(struct sched *, const struct event *) = {
		[EVENT_SWITCH_OUT] = take_switch_out,
		[EVENT_SWITCH_IN] = take_switch_in,
		[EVENT_FORK] = take_fork,
		[EVENT_EXEC] = take_exec,
		[EVENT_EXIT] = take_end,
		[EVENT_FREE] = take_end,
		[EVENT_GONE] = take_end,
		[EVENT_NAME] = take_name,
		[EVENT_STATEDUMP] = take_state,
		[EVENT_LOST] = take_loss,
		[EVENT_SNAPSHOT] = take_stated,
		[EVENT_SUSPEND] = take_suspend,
		[EVENT_RESUME] = take_suspend,
		[EVENT_CPU_OFFLINE] = take_offline,
		[EVENT_CPU_ONLINE] = take_offline,
		[EVENT_MIGRATE] = take_migration,
		[EVENT_VECTOR_ENTRY] = take_interrupt_entry,
		[EVENT_VECTOR_EXIT] = take_interrupt_exit,
		[EVENT_TIMER_ENTRY] = take_interrupt_entry,
		[EVENT_TIMER_EXIT] = take_interrupt_exit,
		[EVENT_IRQ_ENTRY] = take_interrupt_entry,
		[EVENT_IRQ_EXIT] = take_interrupt_exit,
		[EVENT_SOFTIRQ_ENTRY] = take_interrupt_entry,
		[EVENT_SOFTIRQ_EXIT] = take_interrupt_exit,
		[EVENT_SYSCALL_ENTRY] = take_syscall_entry,
		[EVENT_SYSCALL_EXIT] = take_syscall_exit,
	};

	if (event->kind == EVENT_SWITCH) {
		take_switch(sched, event, hint);
	} else {
		check_context(sched, event);
		if (event->kind == EVENT_WAKING)
			take_waking(sched, event, hint);
		else if (event->kind == EVENT_WAKEUP)
			take_wakeup(sched, event, hint);
		else if (takers[event->kind])
			takers[event->kind](sched, event);
	}
	if (KINDS_RECORDING_SWITCHES >> event->kind & 1 && event->cpu != CPU_NONE)
		sched->cpus[event->cpu].last_event = event->time;
}

void
sched_expect(struct sched *sched, struct event *const *events, size_t count)
{
	if (!sched->lives_are_warm)
		lives_look_ahead(sched, events, count);
}

void
sched_take(struct sched *sched, const struct event *event)
{
	take(sched, event, NULL);
}

void
sched_skip(struct sched *sched, const struct event *event)
{
	check_context(sched, event);
}

__attribute__((flatten)) void
sched_take_all(struct sched *sched, const struct batch *batch, kind_set kinds,
	       void (*hear)(void *self, const struct event *), void *self)
{
	struct event *const *events = batch->wanted;
	const struct event *next = batch->events;

	for (size_t i = 0; i < batch->wanted_count; i++) {
		if (G_UNLIKELY(i % SCHED_LOOK_AHEAD == 0))
			lives_look_ahead(sched, events + i,
					 MIN(batch->wanted_count - i, SCHED_LOOK_AHEAD));
		for (; next < events[i]; next++)
			check_context(sched, next);
		take(sched, next, sched->hints[i % SCHED_LOOK_AHEAD]);
		if (G_UNLIKELY(kinds >> next->kind & 1))
			hear(self, next);
		next++;
	}
	for (; next < batch->events + batch->count; next++)
		check_context(sched, next);
}

const struct thread *
sched_task_of(struct sched *sched, const struct event *event)
{
	const bool left = event->kind == EVENT_SWITCH || event->kind == EVENT_SWITCH_OUT;

	return left ? sched->left : context_of(sched, event);
}

const struct thread *
sched_other_of(struct sched *sched, const struct event *event)
{
	static const kind_set about_another =
		KIND(EVENT_SWITCH) | KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) | KIND(EVENT_FORK) |
		KIND(EVENT_EXIT) | KIND(EVENT_FREE) | KIND(EVENT_GONE) | KIND(EVENT_NAME) |
		KIND(EVENT_STATEDUMP) | KIND(EVENT_MIGRATE);

	return about_another & KIND(event->kind) ? lives_find(sched, event->other, event->cpu)
						 : NULL;
}

/* Sets the facts that the first pass gives, but for those of missing events. */
static void
conclude(struct sched *sched)
{
	const enum state_bug bug = sched->facts.state_bug;
	struct trace_caps *facts = &sched->facts;
	unsigned reasons = 0; /* a bit for each that occurs */

	*facts = sched->counting;
	facts->state_bug = bug;
	for (size_t reason = 0; reason < PREV_STATES; reason++) {
		const uint64_t *counts = sched->departures[reason][0];
		const uint64_t *of_idle = sched->departures[reason][1];
		const uint64_t count = counts[0] + counts[1] + of_idle[0] + of_idle[1];

		facts->switches += count;
		reasons |= count ? 1U << sched->reasons[reason] : 0;
	}

	const bool vague = reasons & (1U << PREV_UNKNOWN | 1U << PREV_VOLUNTARY);

	facts->has_preemption = reasons & ~(1U << PREV_UNKNOWN);
	facts->has_sleep = facts->has_wakeups &&
			   (!vague || reasons & (1U << PREV_SLEEPING | 1U << PREV_BLOCKED |
						 1U << PREV_STOPPED));
	stated_facts(sched, facts);
}

/* Sets the facts that depend on the window, or on the kinds of event that the pass took. */
static void
conclude_again(struct sched *sched)
{
	struct trace_caps *facts = &sched->facts;

	facts->lost_events = sched->counting.lost_events;
	facts->losses = sched->counting.losses;
	facts->uncounted_losses = sched->counting.uncounted_losses;
	facts->has_gaps = gaps_overlap(&sched->gaps, sched->window);
	facts->suspended = 0;
	for (size_t i = 0; i < sched->suspends.count; i++)
		facts->suspended +=
			range_length(range_clip(sched->suspends.ranges[i], sched->window));
	if (sched->stopped_early)
		return;
	facts->hides_interrupts = sched->counting.hides_interrupts;
	facts->has_pids |= sched->counting.has_pids && weighs_evidence(sched);
	for (size_t i = 0; i < sched_thread_count(sched); i++)
		sched_thread(sched, i)->last_name = sched_thread(sched, i)->name;
}

bool
sched_finish(struct sched *sched, ticks last, size_t cpus, kind_set kinds)
{
	bool wrong = !sched->stopped_early && syscalls_conclude(sched, kinds);

	sched->cpu_count = MAX(sched->cpu_count, cpus);
	sched->counting.kinds = kinds;
	if (!sched->informed) {
		missing_find_stopped_cpus(sched, last);
		settled_remember(sched);
	}
	states_finish(sched, last);
	for (enum brief_kind kind = 0; kind < BRIEF_KINDS; kind++)
		release_briefs(sched, kind);
	if (!sched->informed) {
		prev_state_conclude(sched);
		/* Misread states give false evidence, so the trace is surveyed again. */
		if (sched->facts.state_bug == STATES_SHIFTED && !sched->unshifts) {
			sched->unshifts = true;
			return false;
		}
		conclude(sched);
		wrong |= missing_conclude(sched, last) || sched->idled_too_late ||
			 sched->suspends.count || sched->facts.state_bug == STATES_INDEXED;
		sched->informed = true;
	}
	conclude_again(sched);
	return !wrong;
}

bool
sched_knows_threads(const struct sched *sched)
{
	return sched->informed;
}

const struct trace_caps *
trace_caps(const struct sched *sched)
{
	return &sched->facts;
}

const struct gaps *
sched_gaps(const struct sched *sched)
{
	return &sched->gaps;
}

const struct cpu_totals *
sched_cpu_totals(const struct sched *sched, size_t cpu)
{
	return &sched->cpus[cpu].totals;
}

bool
sched_selects_cpu(const struct sched *sched, size_t cpu)
{
	return cpu_is_selected(sched, (uint16_t)cpu);
}

bool
sched_knows_idle(const struct sched *sched, size_t cpu)
{
	size_t in_use = 0;

	for (size_t i = 0; i < sched->cpu_count; i++)
		in_use += sched->cpus[i].switched;
	return sched->cpus[cpu].has_idled || sched->idle_count >= in_use;
}
