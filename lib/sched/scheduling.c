/* What switches, wake-ups and dumped states say: who is meant, and what is counted. */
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

static inline void
count_departure(struct sched *sched, struct thread *thread, const struct event *event,
		enum prev_state reason)
{
	static const uint8_t departures[] = {
		[PREV_UNKNOWN] = SWITCH_UNKNOWN,       [PREV_VOLUNTARY] = SWITCH_VOLUNTARY,
		[PREV_PREEMPTED] = SWITCH_INVOLUNTARY, [PREV_SLEEPING] = SWITCH_VOLUNTARY,
		[PREV_BLOCKED] = SWITCH_VOLUNTARY,     [PREV_STOPPED] = SWITCH_VOLUNTARY,
		[PREV_DEAD] = SWITCH_VOLUNTARY,
	};

	sched->departures[event->sw.prev_state][event->task == TASK_IDLE]
			 [event->other == TASK_IDLE]++;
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

/* Where nothing was overwritten, the thread that first leaves a CPU has run there all along. */
static void
take_first_switch(struct sched *sched, uint16_t number, struct thread *leaving, ticks now)
{
	const struct range before = { MIN(sched->first_switch, now), now };

	sched->first_switch = before.begin;
	if (!sched->source.never_overwritten || !weighs_evidence(sched) || !range_length(before) ||
	    !leaving || leaving->progress.seen || sched->facts.partial ||
	    sched->cpus[number].online_since || is_in_gap(sched, before))
		return;
	cpu_assume_running(sched, number, leaving, before.begin);
}

static inline void
note_neighbours(struct thread *leaving, struct thread *coming)
{
	leaving->evidence.switches++;
	coming->evidence.switches++;
	leaving->evidence.met_idle |= coming->idle;
	coming->evidence.met_idle |= leaving->idle;
}

G_GNUC_NO_INLINE static void
take_odd_switch(struct sched *sched, const struct event *event, enum prev_state reason)
{
	struct thread *leaving = who_leaves(sched, event);
	struct thread *coming = lives_actor(sched, event->other, event->cpu);

	count_departure(sched, leaving, event, reason);
	if (G_UNLIKELY(event->cpu == CPU_NONE)) { /* then where the other runs is not recorded */
		missing_note_running(sched, event, false);
		slice_close(sched, leaving, reason, CPU_NONE, event->time);
		return;
	}

	const struct cpu *cpu = &sched->cpus[event->cpu];

	if (!cpu->switched)
		take_first_switch(sched, event->cpu, leaving, event->time);
	else if (leaving != cpu->came && cpu->came && !cpu->lost)
		missing_note_break(sched, cpu, leaving, coming, event->time);
	else if (is_unrecorded(sched, event->cpu, (struct range){ cpu->since, event->time }))
		cpu_doubt_aloud(sched, event->cpu);
	if (leaving && coming)
		note_neighbours(leaving, coming);
	if (G_LIKELY(coming)) {
		thread_describe(sched, coming, event->other_name, PID_NONE);
		count_arrival(sched, coming, event);
	}
	cpu_hand_over(sched, event->cpu, leaving, reason, coming, event->time);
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

	const enum prev_state reason = prev_state_of(sched, event);

	if (G_UNLIKELY(!coming || reason == PREV_DEAD || leaving->progress.doomed ||
		       sched->facts.partial)) {
		take_odd_switch(sched, event, reason);
		return;
	}
	note_neighbours(leaving, coming);
	sched->left = leaving;
	thread_describe(sched, leaving, event->task_name, event->pid);
	thread_describe(sched, coming, event->other_name, PID_NONE);
	count_departure(sched, leaving, event, reason);
	count_arrival(sched, coming, event);
	cpu_pass_on(sched, event->cpu, leaving, reason, coming, event->time);
}

void
take_switch_out(struct sched *sched, const struct event *event)
{
	struct thread *thread = who_leaves(sched, event);
	const enum prev_state reason = prev_state_of(sched, event);

	count_departure(sched, thread, event, reason);
	if (event->cpu == CPU_NONE)
		missing_note_running(sched, event, false);
	slice_close(sched, thread, reason, event->cpu, event->time);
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
	if (event->cpu == CPU_NONE)
		missing_note_running(sched, event, true);
	count_arrival(sched, thread, event);
	cpu_hand_over(sched, event->cpu, NULL, PREV_UNKNOWN, thread, event->time);
}

static inline void
note_waker(struct sched *sched, struct thread *thread, const struct event *event)
{
	if (sched->observer.span)
		thread->waker = waker_of(sched, event);
}

/* Whether this is the other half of the wake-up that the thread has had, or a copy of it. */
static bool
is_same_wakeup(const struct sched *sched, const struct thread *thread, const struct event *event)
{
	const struct thread_progress *progress = &thread->progress;
	const bool is_waking = event->kind == EVENT_WAKING;

	if (progress->wake == WAKE_BEGUN)
		return !is_waking || event->time == progress->woken;
	return event->time - progress->since <=
	       (is_waking && progress->awaits_waking ? sched->source.millisecond / 10 : 0);
}

/* A preempted thread may have been about to sleep. Any other that is queued needs no wake-up. */
G_GNUC_NO_INLINE static void
wake_queued(struct sched *sched, struct thread *thread, const struct event *event)
{
	struct thread_progress *progress = &thread->progress;

	if (progress->wake != WAKE_NONE) {
		if (!is_same_wakeup(sched, thread, event))
			missing_contradict(sched, thread, event->time);
	} else if (is_in_gap(sched, (struct range){ progress->since, event->time }) ||
		   (sched->facts.partial && !sched->filtered_by_pid)) {
		thread_doubt(sched, thread); /* it may have run and slept again unrecorded */
	} else if (sched->facts.state_bug >= STATES_SHIFTED) {
		progress->state = STATE_SLEEPING; /* such a kernel records I as preemption */
	}
}

/* Returns the wakee, or NULL if the event changes nothing. */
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
	if (G_UNLIKELY(thread->progress.state == STATE_RUNNABLE ||
		       (event->kind == EVENT_WAKING && thread->progress.wake == WAKE_BEGUN))) {
		wake_queued(sched, thread, event);
		if (thread_is_queued(thread))
			return NULL;
	}
	if (event->target_cpu >= 0)
		thread->progress.runqueue = (uint16_t)event->target_cpu;
	thread->progress.runqueue_known = event->target_cpu >= 0 && event->kind == EVENT_WAKEUP;
	return thread;
}

__attribute__((flatten)) void
take_waking(struct sched *sched, const struct event *event, struct thread *hint)
{
	struct thread *thread = who_is_woken(sched, event, hint);

	if (!thread)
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
	thread->progress.awaits_waking = thread->progress.wake == WAKE_NONE;
	if (thread->progress.awaits_waking)
		note_waker(sched, thread, event);
	if (G_UNLIKELY(thread->migrations))
		runqueue_forget(thread);
	if (event->target_cpu >= 0)
		missing_note_enqueue(sched, (uint16_t)event->target_cpu, event->time);
	thread_begin_wait(sched, thread, event->time);
}

void
take_state(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	/* A dump takes time, so whatever events have said meanwhile is newer. */
	if (!thread || thread->idle || thread->progress.seen ||
	    thread->progress.wake != WAKE_NONE || event->sw.prev_state == PREV_UNKNOWN)
		return;
	thread_leave(sched, thread, prev_state_general(event->sw.prev_state), CPU_NONE,
		     event->time);
}
