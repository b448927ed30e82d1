/* What switches, wake-ups, dumped states and losses say: who is meant, and what is counted. */
#include "lib/sched/states.h"

static inline struct thread *
who_leaves(struct sched *sched, const struct event *event)
{
	struct thread *thread = event->cpu == CPU_NONE ? NULL : sched->cpus[event->cpu].came;

	if (event->task == TASK_NONE)
		thread = thread && !sched->cpus[event->cpu].lost ? thread : NULL;
	else if (G_UNLIKELY(!thread || thread->id != event->task))
		thread = lives_actor(sched, event->task, event->cpu);
	if (thread)
		thread_describe(sched, thread, event->task_name, event->pid);
	return sched->left = thread;
}

static inline enum leave_reason
reason_of(const struct sched *sched, const struct event *event)
{
	return believed_reason(sched, (enum leave_reason)event->leave);
}

static inline void
count_departure(struct sched *sched, struct thread *thread, const struct event *event)
{
	static const uint8_t departures[] = {
		[LEAVE_UNTOLD] = DEPARTURE_UNTOLD,    [LEAVE_VOLUNTARY] = DEPARTURE_VOLUNTARY,
		[LEAVE_PREEMPTED] = DEPARTURE_FORCED, [LEAVE_SLEEP] = DEPARTURE_VOLUNTARY,
		[LEAVE_BLOCK] = DEPARTURE_VOLUNTARY,  [LEAVE_STOP] = DEPARTURE_VOLUNTARY,
		[LEAVE_DEAD] = DEPARTURE_VOLUNTARY,
	};
	const enum leave_reason reason = reason_of(sched, event);

	sched->departures[event->leave][event->task == TASK_IDLE][event->other == TASK_IDLE]++;
	if (!is_counted(sched, event->time, event->cpu))
		return;
	if (event->cpu != CPU_NONE)
		sched->cpus[event->cpu].totals.switches++;
	if (thread)
		thread->totals.switches_out[departures[reason]]++;
}

static inline void
count_arrival(const struct sched *sched, struct thread *thread, const struct event *event)
{
	if (is_counted(sched, event->time, event->cpu)) {
		thread->totals.switches_in++;
		if (G_LIKELY(thread->progress.cpu != CPU_NONE))
			thread->totals.migrations += thread->progress.cpu != event->cpu;
	}
}

static void
note_broken_chain(struct sched *sched, const struct cpu *cpu, ticks now)
{
	sched->counting.broken_switches++;
	note_gap(sched, cpu->since, now);
}

G_GNUC_NO_INLINE static void
take_odd_switch(struct sched *sched, const struct event *event)
{
	struct thread *leaving = who_leaves(sched, event);
	struct thread *coming = lives_actor(sched, event->other, event->cpu);

	count_departure(sched, leaving, event);
	if (G_UNLIKELY(event->cpu == CPU_NONE)) { /* then where the other runs is not recorded */
		slice_close(sched, leaving, reason_of(sched, event), CPU_NONE, event->time);
		return;
	}

	const struct cpu *cpu = &sched->cpus[event->cpu];

	if (G_UNLIKELY(leaving != cpu->came && cpu->came && !cpu->lost))
		note_broken_chain(sched, cpu, event->time);
	if (G_LIKELY(coming)) {
		thread_describe(sched, coming, event->other_name, PID_NONE);
		count_arrival(sched, coming, event);
	}
	cpu_hand_over(sched, event->cpu, leaving, reason_of(sched, event), coming, event->time);
}

/* NULL unless the switch bears out all that is believed of its CPU. */
static inline struct thread *
who_leaves_as_expected(const struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE)
		return NULL;

	const struct cpu *cpu = &sched->cpus[event->cpu];
	struct thread *came = cpu->came;

	if (!came || cpu->lost || cpu->evicted ||
	    (came->id != event->task && event->task != TASK_NONE))
		return NULL;
	return thread_runs_on(came, event->cpu) && came->progress.seen &&
			       thread_since(came) == cpu->since
		       ? came
		       : NULL;
}

__attribute__((flatten)) void
take_switch(struct sched *sched, const struct event *restrict event, struct thread *hint)
{
	struct thread *leaving = who_leaves_as_expected(sched, event);
	struct thread *coming = leaving ? lives_other(sched, event, hint) : NULL;

	if (G_UNLIKELY(!coming || event->leave == LEAVE_DEAD || leaving->progress.doomed)) {
		take_odd_switch(sched, event);
		return;
	}
	sched->left = leaving;
	thread_describe(sched, leaving, event->task_name, event->pid);
	thread_describe(sched, coming, event->other_name, PID_NONE);
	count_departure(sched, leaving, event);
	count_arrival(sched, coming, event);
	cpu_pass_on(sched, event->cpu, leaving, reason_of(sched, event), coming, event->time);
}

void
take_switch_out(struct sched *sched, const struct event *event)
{
	struct thread *thread = who_leaves(sched, event);

	count_departure(sched, thread, event);
	slice_close(sched, thread, reason_of(sched, event), event->cpu, event->time);
}

void
take_switch_in(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_actor(sched, event->task, event->cpu);

	if (!thread)
		return;
	thread_describe(sched, thread, event->task_name, event->pid);
	if (sched_running(sched, event->cpu) == thread && !sched->cpus[event->cpu].evicted)
		return; /* the other half of this switch has said so */
	count_arrival(sched, thread, event);
	cpu_hand_over(sched, event->cpu, NULL, LEAVE_UNTOLD, thread, event->time);
}

static inline void
note_waker(struct sched *sched, struct thread *thread, const struct event *event)
{
	if (sched->observer.span)
		thread->waker = waker_of(sched, event);
}

static inline struct thread *
who_is_woken(struct sched *sched, const struct event *event, struct thread *hint)
{
	struct thread *thread = G_UNLIKELY(event->flags & EVENT_NEW_THREAD)
					? thread_begin(sched, event)
					: lives_other(sched, event, hint);

	sched->counting.has_wakeups = true;
	/* So that every waker has an index and a last name once a pass has finished. */
	if (event->pid != PID_NONE || !sched->informed)
		context_of(sched, event);
	if (!thread || thread->idle)
		return NULL;
	thread_describe(sched, thread, event->other_name, PID_NONE);
	/* It may have run and slept again where events are missing. */
	if (thread->progress.state == STATE_WAITING &&
	    is_in_gap(sched, (struct range){ thread->progress.since, event->time }))
		thread_doubt(sched, thread);
	if (thread->progress.state == STATE_WAITING)
		return NULL;
	if (event->target_cpu >= 0)
		thread->progress.target = (uint16_t)event->target_cpu;
	return thread;
}

__attribute__((flatten)) void
take_waking(struct sched *sched, const struct event *event, struct thread *hint)
{
	struct thread *thread = who_is_woken(sched, event, hint);

	if (!thread || thread->progress.wake == WAKE_BEGUN)
		return;
	thread->progress.wake = thread->progress.state == STATE_RUNNING ? WAKE_EARLY : WAKE_BEGUN;
	thread->progress.woken = event->time;
	note_waker(sched, thread, event);
}

__attribute__((flatten)) void
take_wakeup(struct sched *sched, const struct event *event, struct thread *hint)
{
	struct thread *thread = who_is_woken(sched, event, hint);

	if (!thread)
		return;
	if (thread->progress.state == STATE_RUNNING) {
		thread->progress.wake = WAKE_NONE; /* it was caught before it slept */
		return;
	}
	/* Until now it was still being made. */
	if (thread->progress.newborn)
		thread->progress.seen = false;
	/* The waking is in the true waker; the wake-up may be on another CPU. */
	if (thread->progress.wake == WAKE_NONE)
		note_waker(sched, thread, event);
	thread_begin_wait(sched, thread, event->time);
}

void
take_migration(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	if (thread && event->target_cpu >= 0)
		thread->progress.target = (uint16_t)event->target_cpu;
}

void
take_state(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	/* A dump takes time, so whatever events have said meanwhile is newer. */
	if (!thread || thread->idle || thread->progress.seen ||
	    thread->progress.wake != WAKE_NONE || event->leave == LEAVE_UNTOLD)
		return;
	thread_leave(sched, thread, (enum leave_reason)event->leave, CPU_NONE, event->time);
}

void
take_loss(struct sched *sched, const struct event *event)
{
	const bool everywhere = event->cpu == CPU_NONE;

	if (event->count && range_holds(sched->window, MAX(event->time, sched->first)) &&
	    (everywhere || cpu_is_selected(sched, event->cpu))) {
		const bool counted = event->count != COUNT_UNKNOWN;

		sched->counting.losses++;
		sched->counting.uncounted_losses += !counted;
		sched->counting.lost_events += counted ? event->count : 1;
	}
	if (everywhere) {
		note_gap(sched, sched->latest_switch, event->time);
		for (size_t i = 0; i < sched->cpu_count; i++) {
			sched->cpus[i].lost = sched->cpus[i].switched;
			sched->cpus[i].depth = 0;
		}
	} else if (sched->cpus[event->cpu].switched) {
		sched->cpus[event->cpu].lost = true;
		sched->cpus[event->cpu].depth = 0;
	} else { /* its buffer was overwritten, and begins only here */
		note_gap(sched, sched->first, event->time);
		sched->cpus[event->cpu].depth = 0;
	}
}
