/* A pass from start to finish, and what it concludes. */
#include "lib/sched/model.h"

#include <string.h>

/* With more broken switches than one in this many, and no loss to blame, the trace was filtered. */
#define FILTERED_ONE_IN 100
/* Some kernels from 4.14 on shifted the states by one bit; this many idle threads asleep show it.
 */
#define GARBLED_AFTER 10

struct sched *
sched_new(void)
{
	struct sched *sched = g_new0(struct sched, 1);

	sched->threads = g_ptr_array_new_with_free_func(g_free);
	sched->first_lives = g_ptr_array_new();
	return sched;
}

void
sched_free(struct sched *sched)
{
	g_ptr_array_unref(sched->threads);
	g_ptr_array_unref(sched->first_lives);
	idmap_clear(&sched->lives, NULL);
	idmap_clear(&sched->declared_idle, NULL);
	gaps_clear(&sched->gaps);
	gaps_clear(&sched->found_gaps);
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
	if (sched->informed)
		lives_rewind(sched);
	else
		lives_forget(sched);
	memset(sched->cpus, 0, sched->cpu_count * sizeof(*sched->cpus));
	gaps_clear(&sched->found_gaps);
	sched->cpu_count = 0;
	sched->counting = (struct sched_facts){ 0 };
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
	sched->all_plain = sched->selected_cpus || sched->gaps.count ? (struct range){ 0 } : window;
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
		[EVENT_STATE] = take_state,
		[EVENT_LOST] = take_loss,
		[EVENT_STATED] = take_stated,
		[EVENT_MIGRATE] = take_migration,
		[EVENT_IRQ_ENTRY] = take_interrupt_entry,
		[EVENT_IRQ_EXIT] = take_interrupt_exit,
		[EVENT_SOFTIRQ_ENTRY] = take_interrupt_entry,
		[EVENT_SOFTIRQ_EXIT] = take_interrupt_exit,
		[EVENT_SYSCALL_ENTRY] = take_syscall_entry,
		[EVENT_SYSCALL_EXIT] = take_syscall_exit,
	};

	if (event->kind == EVENT_SWITCH)
		take_switch(sched, event, hint);
	else if (event->kind == EVENT_WAKING)
		take_waking(sched, event, hint);
	else if (event->kind == EVENT_WAKEUP)
		take_wakeup(sched, event, hint);
	else if (takers[event->kind])
		takers[event->kind](sched, event);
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

__attribute__((flatten)) void
sched_take_all(struct sched *sched, struct event *const *events, size_t count, kind_set kinds,
	       void (*hear)(void *self, const struct event *), void *self)
{
	for (size_t i = 0; i < count; i++) {
		if (G_UNLIKELY(i % SCHED_LOOK_AHEAD == 0))
			lives_look_ahead(sched, events + i, MIN(count - i, SCHED_LOOK_AHEAD));
		take(sched, events[i], sched->hints[i % SCHED_LOOK_AHEAD]);
		if (G_UNLIKELY(kinds >> events[i]->kind & 1))
			hear(self, events[i]);
	}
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
		KIND(EVENT_STATE) | KIND(EVENT_MIGRATE);

	return about_another & KIND(event->kind) ? lives_find(sched, event->other, event->cpu)
						 : NULL;
}

static uint64_t
count_departures(const struct sched *sched, enum leave_reason reason, bool of_idle)
{
	return sched->departures[reason][of_idle][false] + sched->departures[reason][of_idle][true];
}

/* An idle thread never sleeps, and never preempts another. */
static bool
has_garbled_states(const struct sched *sched)
{
	for (enum leave_reason reason = 0; reason <= LEAVE_DEAD; reason++)
		if (reason != LEAVE_SLEEP && count_departures(sched, reason, true))
			return false;
	return count_departures(sched, LEAVE_SLEEP, true) >= GARBLED_AFTER &&
	       sched->departures[LEAVE_PREEMPTED][false][true];
}

static struct sched_facts
conclude(const struct sched *sched, kind_set kinds)
{
	struct sched_facts facts = sched->counting;
	unsigned reasons = 0; /* a bit for each that occurs */

	for (enum leave_reason reason = 0; reason <= LEAVE_DEAD; reason++) {
		const uint64_t count = count_departures(sched, reason, false) +
				       count_departures(sched, reason, true);

		facts.switches += count;
		reasons |= count ? 1U << believed_reason(sched, reason) : 0;
	}

	const bool vague = reasons & (1U << LEAVE_UNTOLD | 1U << LEAVE_VOLUNTARY);

	facts.kinds = kinds;
	facts.garbled_states = has_garbled_states(sched);
	facts.tells_preemption = reasons & ~(1U << LEAVE_UNTOLD);
	facts.tells_sleep =
		facts.has_wakeups &&
		(!vague || reasons & (1U << LEAVE_SLEEP | 1U << LEAVE_BLOCK | 1U << LEAVE_STOP));
	facts.filtered = facts.broken_switches * FILTERED_ONE_IN > facts.switches;
	facts.tells_idle = !facts.filtered && kinds & KIND(EVENT_SWITCH);
	stated_facts(sched, &facts);
	return facts;
}

bool
sched_finish(struct sched *sched, ticks last, size_t cpus, kind_set kinds)
{
	const bool was_informed = sched->informed;

	sched->cpu_count = MAX(sched->cpu_count, cpus);
	if (!was_informed)
		settled_remember(sched);
	states_finish(sched, last);
	for (enum brief_kind kind = 0; kind < BRIEF_KINDS; kind++)
		release_briefs(sched, kind);
	if (sched->stopped_early) { /* only the losses are of the window; the rest stands */
		sched->facts.lost_events = sched->counting.lost_events;
		sched->facts.losses = sched->counting.losses;
		sched->facts.uncounted_losses = sched->counting.uncounted_losses;
		return true;
	}
	for (size_t i = 0; i < sched_thread_count(sched); i++)
		sched_thread(sched, i)->last_name = sched_thread(sched, i)->name;
	sched->facts = conclude(sched, kinds);
	if (was_informed)
		return true;
	sched->informed = true;
	sched->gaps = sched->found_gaps;
	sched->found_gaps = (struct gaps){ 0 };
	return !sched->gaps.count && !sched->idled_too_late && !sched->facts.garbled_states;
}

const struct sched_facts *
sched_facts(const struct sched *sched)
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
