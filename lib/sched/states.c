/*
 * Threads and CPUs from one state to the next.
 *
 * A state is only a belief until the event that ends it bears it out: a running thread must be
 * the one that leaves its CPU, and a sleeping one must be woken. When the event disagrees, the
 * open span is relabelled, as unknown or as off, before it is reported.
 *
 * Idle threads go through the same states as the others, and are only never reported: whether the
 * next thread is an idle one is a branch that no processor could predict.
 */
#include "lib/sched/states.h"

static inline void
add_to_totals(struct thread_totals *totals, const struct span *span)
{
	const bool waiting = span->state == STATE_RUNNABLE;
	const bool finished_here = waiting & span->counted;

	totals->unwoken += ((span->state == STATE_OFF) & span->thread->progress.unwoken)
				   ? range_length(span->seen)
				   : 0;
	totals->waits += finished_here;
	totals->wait_max = MAX(totals->wait_max, range_length(span->whole) & -(ticks)finished_here);
	*(span->open && waiting ? &totals->open_wait : &totals->time[span->state]) +=
		range_length(span->seen);
}

static inline void
tell_span(const struct sched *sched, const struct span *span)
{
	const struct thread *thread = span->thread;

	if (thread->heard & STATE(span->state)) {
		struct span told = *span;

		if (span->state == STATE_RUNNABLE) {
			told.waker = thread->progress.wake == WAKE_DONE ? &thread->waker : NULL;
			told.migrations = thread->migrations;
			told.runqueue_unknown = thread->progress.runqueue != span->cpu;
		}
		sched->observer.span(sched->observer.self, &told);
	}
}

static void
report_span(struct sched *sched, struct thread *thread, struct span span)
{
	const bool in_view = is_in_view(sched, span.whole, span.cpu);

	span.seen = range_clip(span.whole, sched->window);
	span.counted = in_view && !span.open && span.whole.end < sched->window.end;
	if (in_view)
		add_to_totals(&thread->totals, &span);
	if (in_view && span.state == STATE_RUNNABLE && !span.counted)
		thread->totals.unfinished_wait = range_length(span.whole);
	if (in_view || sched->observer.everywhere)
		tell_span(sched, &span);
}

G_GNUC_NO_INLINE void
thread_report(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu, bool open)
{
	const struct range whole = { thread->progress.since, end };
	struct span span = { whole, whole, thread, thread->progress.state, cpu, .open = open };

	if (!is_in_view(sched, whole, cpu) && !sched->observer.everywhere)
		return;
	/* A thread on a CPU is vouched for by that CPU's own switches. */
	if (thread->filtered_out ||
	    (is_in_gap(sched, whole) && (span.state != STATE_RUNNING || cpu == CPU_NONE)))
		span.state = STATE_UNKNOWN;

	const struct range suspended = suspended_part(sched, whole);

	if (range_length(suspended)) {
		struct span part = { { whole.begin, suspended.begin },
				     whole,
				     thread,
				     span.state,
				     cpu,
				     .open = false };

		if (range_length(part.whole))
			report_span(sched, thread, part);
		part.whole = suspended;
		part.state = STATE_UNKNOWN;
		report_span(sched, thread, part);
		if (cpu_is_selected(sched, cpu))
			thread->totals.suspended +=
				range_length(range_clip(suspended, sched->window));
		span.whole.begin = suspended.end;
	}
	report_span(sched, thread, span);
}

/* Ends a span that proved to be in state `was`. `cpu` is what it is put down to. */
static inline void
end_span(struct sched *sched, struct thread *thread, enum thread_state was, ticks now, uint16_t cpu)
{
	struct thread_progress *progress = &thread->progress;
	const struct range whole = { progress->since, now };

	if (G_UNLIKELY(!progress->seen)) {
		progress->seen = true;
		thread->born = now;
	} else if (is_plain(sched, whole, cpu)) {
		const struct span span = { whole, whole, thread, was, cpu, .counted = true };

		add_to_totals(&thread->totals, &span);
		if (is_brief(sched, whole))
			hold_brief(sched, BRIEF_SPAN, brief_of(whole, thread->index, 0, was),
				   thread->heard >> was & 1);
		else
			tell_span(sched, &span);
	} else {
		progress->state = (uint8_t)was;
		thread_report(sched, thread, now, cpu, false);
	}
}

static inline void
enter_state(struct sched *sched, struct thread *thread, enum thread_state state, ticks now,
	    uint16_t cpu)
{
	end_span(sched, thread, thread->progress.state, now, cpu);
	thread->progress.state = (uint8_t)state;
	thread->progress.since = now;
}

void
thread_begin_wait(struct sched *sched, struct thread *thread, ticks woken)
{
	enter_state(sched, thread, STATE_RUNNABLE, woken, thread->progress.cpu);
	thread->progress.wake = WAKE_DONE;
	thread->syscall.wakeups = (uint8_t)MIN(thread->syscall.wakeups + 1, 2);
}

/* No wake-up followed the waking, so the wait did start there. */
static inline void
settle_waking(struct sched *sched, struct thread *thread)
{
	if (thread->progress.wake == WAKE_BEGUN)
		thread_begin_wait(sched, thread, thread->progress.woken);
}

G_GNUC_NO_INLINE void
thread_doubt(struct sched *sched, struct thread *thread)
{
	struct thread_progress *progress = &thread->progress;

	if (progress->state == STATE_RUNNING && progress->cpu != CPU_NONE)
		sched->cpus[progress->cpu].evicted = true;
	settle_waking(sched, thread);
	progress->state = STATE_UNKNOWN;
	progress->wake = WAKE_NONE;
	progress->newborn = progress->runqueue_known = false;
	thread->syscall.active = false;
	runqueue_forget(thread);
	interrupts_forget(sched, thread);
}

G_GNUC_NO_INLINE void
thread_doubt_aloud(struct sched *sched, struct thread *thread)
{
	if (sched->witness.unknown)
		sched->witness.unknown(sched->witness.self, thread, CPU_NONE);
	thread_doubt(sched, thread);
}

G_GNUC_NO_INLINE void
cpu_doubt_aloud(struct sched *sched, uint16_t number)
{
	struct cpu *cpu = &sched->cpus[number];

	if (!cpu->came || cpu->evicted)
		return;
	if (sched->witness.unknown)
		sched->witness.unknown(sched->witness.self, NULL, number);
	thread_doubt(sched, cpu->came);
	cpu->evicted = true;
}

static void
die(struct thread *thread, ticks now)
{
	if (thread->id == TASK_IDLE) {
		thread->progress.state = STATE_OFF;
		return;
	}
	thread->progress.state = STATE_DEAD;
	thread->died = true;
	thread->death = now;
}

/* At its CPU's first switch a thread that leaves has been running all along. */
G_GNUC_NO_INLINE static void
doubt_leaver(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	const bool ran_on = !thread->progress.seen && cpu != CPU_NONE && !sched->cpus[cpu].switched;
	const bool woken = ran_on && thread->progress.wake == WAKE_BEGUN &&
			   !is_in_gap(sched, (struct range){ thread->progress.woken, now });
	const bool calling = ran_on && thread->syscall.active &&
			     !is_in_gap(sched, (struct range){ thread->syscall.since, now });

	thread_doubt(sched, thread);
	thread->progress.wake = woken ? WAKE_EARLY : WAKE_NONE;
	thread->syscall.active = calling;
}

static inline void
count_run(struct sched *sched, struct thread *thread, ticks end)
{
	report_in_kernel(sched, thread, end);
	if (!sched->informed)
		thread->run_overall += end - thread->progress.since;
}

/* Its span has been reported. */
static inline void
step_off(struct thread *thread, enum prev_state reason, uint16_t cpu, ticks now)
{
	static const uint8_t state_after[] = {
		[PREV_UNKNOWN] = STATE_OFF,	   [PREV_VOLUNTARY] = STATE_OFF,
		[PREV_PREEMPTED] = STATE_RUNNABLE, [PREV_SLEEPING] = STATE_SLEEPING,
		[PREV_BLOCKED] = STATE_BLOCKED,	   [PREV_STOPPED] = STATE_STOPPED,
		[PREV_DEAD] = STATE_DEAD,
	};
	struct thread_progress *progress = &thread->progress;

	progress->state = state_after[reason];
	progress->since = now;
	progress->cpu = progress->runqueue = cpu;
	progress->runqueue_known = cpu != CPU_NONE;
	if (G_UNLIKELY(progress->wake != WAKE_NONE) && reason == PREV_PREEMPTED)
		progress->wake = WAKE_NONE;
}

void
thread_leave(struct sched *sched, struct thread *thread, enum prev_state reason, uint16_t cpu,
	     ticks now)
{
	if (thread_runs_on(thread, cpu))
		count_run(sched, thread, now);
	else
		doubt_leaver(sched, thread, cpu, now);
	end_span(sched, thread, thread->progress.state, now, cpu);
	step_off(thread, reason, cpu, now);
	if (reason == PREV_DEAD || (thread->progress.doomed && reason != PREV_PREEMPTED))
		die(thread, now);
}

static inline void
arrive(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	/* A sleep that no wake-up ended is only known to have been time off. */
	static const uint8_t proves_to_be[] = {
		[STATE_UNKNOWN] = STATE_UNKNOWN, [STATE_RUNNABLE] = STATE_RUNNABLE,
		[STATE_SLEEPING] = STATE_OFF,	 [STATE_BLOCKED] = STATE_OFF,
		[STATE_STOPPED] = STATE_OFF,	 [STATE_OFF] = STATE_OFF,
		[STATE_DEAD] = STATE_DEAD,
	};
	struct thread_progress *progress = &thread->progress;

	if (G_UNLIKELY(progress->state == STATE_RUNNING))
		missing_contradict(sched, thread, now);
	/* In a partial trace, the wake-up that truly ended the sleep may be missing. */
	else if (progress->wake == WAKE_EARLY && !sched->facts.partial)
		thread_begin_wait(sched, thread, progress->since);
	else
		settle_waking(sched, thread);

	const bool moved = progress->runqueue_known & (progress->runqueue != cpu) &
			   (progress->state == STATE_RUNNABLE);

	if (G_UNLIKELY((moved & sched->counting.has_migrations) | sched->facts.partial |
		       ((progress->state == STATE_RUNNABLE) & !sched->counting.has_wakeups &
			!thread->idle)))
		runqueue_check_wait(sched, thread, cpu, now);
	sched->found.untraced_migration =
		(moved & !sched->counting.has_migrations) ? now : sched->found.untraced_migration;

	const enum thread_state was = proves_to_be[progress->state];

	progress->unwoken = true;
	end_span(sched, thread, was, now, was == STATE_RUNNABLE ? cpu : progress->cpu);
	progress->unwoken = false;
	if (G_UNLIKELY(thread->migrations))
		runqueue_forget(thread);
	progress->state = STATE_RUNNING;
	progress->since = now;
	progress->wake = WAKE_NONE;
	progress->newborn = false;
	progress->cpu = cpu;
	thread->kernel_since = now;
}

static inline enum cpu_state
state_while_running(const struct sched *sched, const struct thread *thread)
{
	static const uint8_t states[2][2] = { { CPU_BUSY, CPU_IDLE }, { CPU_BUSY, CPU_UNKNOWN } };

	return states[sched->facts.filtered][thread->idle];
}

static inline void
add_to_cpu_totals(struct cpu *cpu, enum cpu_state state, ticks length)
{
	if (cpu->came && G_UNLIKELY(!cpu->came->selected) && state == CPU_BUSY)
		cpu->totals.unselected += length;
	cpu->totals.time[state] += length;
}

static inline void
tell_slice(const struct sched *sched, uint16_t number, enum cpu_state state, struct range whole,
	   struct range seen)
{
	if (sched->observer.cpu_states & STATE(state))
		sched->observer.slice(
			sched->observer.self,
			&(struct slice){ whole, seen,
					 state == CPU_BUSY ? sched->cpus[number].came : NULL, state,
					 number });
}

static void
report_part(struct sched *sched, uint16_t number, struct range whole, enum cpu_state state)
{
	const struct range seen = range_clip(whole, sched->window);
	const bool in_view = is_in_view(sched, whole, number);

	if (in_view)
		add_to_cpu_totals(&sched->cpus[number], state, range_length(seen));
	if (in_view || sched->observer.everywhere)
		tell_slice(sched, number, state, whole, seen);
}

G_GNUC_NO_INLINE static void
report_slice(struct sched *sched, uint16_t number, ticks end, bool known)
{
	const struct cpu *cpu = &sched->cpus[number];
	struct range whole = { cpu->switched ? cpu->since : sched->first, end };
	const struct range suspended = suspended_part(sched, whole);
	const enum cpu_state state = known && !cpu->came->filtered_out
					     ? state_while_running(sched, cpu->came)
					     : CPU_UNKNOWN;

	if (range_length(suspended)) {
		report_part(sched, number, (struct range){ whole.begin, suspended.begin }, state);
		report_part(sched, number, suspended, CPU_UNKNOWN);
		whole.begin = suspended.end;
	}
	report_part(sched, number, whole, state);
}

/* A slice, and the running span that began with it. */
static inline void
end_run(struct sched *sched, uint16_t number, struct thread *thread, ticks now)
{
	const struct range whole = { thread->progress.since, now };
	const struct span span = { whole, whole, thread, STATE_RUNNING, number, .counted = true };
	const enum cpu_state state = state_while_running(sched, thread);

	if (!is_plain(sched, whole, number)) {
		report_slice(sched, number, now, true);
		thread_report(sched, thread, now, number, false);
		return;
	}
	add_to_cpu_totals(&sched->cpus[number], state, range_length(whole));
	add_to_totals(&thread->totals, &span);
	if (is_brief(sched, whole)) {
		hold_brief(sched, BRIEF_SLICE, brief_of(whole, thread->index, number, state),
			   sched->observer.cpu_states >> state & 1);
	} else {
		tell_slice(sched, number, state, whole, whole);
		tell_span(sched, &span);
	}
}

/* The slice did not end as it should, so neither it nor its thread's span is known. */
G_GNUC_NO_INLINE static void
abandon_slice(struct sched *sched, uint16_t number, ticks now)
{
	struct cpu *cpu = &sched->cpus[number];

	if (cpu->lost)
		missing_note_gap(sched, (struct range){ MAX(cpu->since, cpu->online_since), now },
				 true);
	if (cpu->came && !cpu->evicted)
		thread_doubt(sched, cpu->came);
	report_slice(sched, number, now, false);
}

static inline void
begin_slice(struct sched *sched, uint16_t number, struct thread *coming, ticks now)
{
	struct cpu *cpu = &sched->cpus[number];

	if (G_UNLIKELY(cpu->depth | sched->preempted_softirqs))
		interrupts_switch(sched, number, cpu->came, coming, now);
	cpu->all_switches++;
	cpu->last_idle = cpu->came && cpu->came->idle ? now : cpu->last_idle;
	cpu->came = coming;
	cpu->since = now;
	cpu->has_idled |= coming && coming->idle;
}

void
cpu_assume_running(struct sched *sched, uint16_t number, struct thread *thread, ticks since)
{
	struct cpu *cpu = &sched->cpus[number];

	if (sched->witness.assumed)
		sched->witness.assumed(sched->witness.self, thread, number, since);
	if (since > sched->first)
		report_slice(sched, number, since, false);
	sched->cpu_count = MAX(sched->cpu_count, number + 1U);
	cpu->came = thread;
	cpu->since = since;
	cpu->switched = true;
	cpu->has_idled |= thread->idle;
	thread->born = since;
	thread->kernel_since = MAX(thread->kernel_since, since);
	thread->progress.seen = true;
	thread->progress.state = STATE_RUNNING;
	thread->progress.since = since;
	thread->progress.cpu = number;
	thread->progress.wake = thread->progress.wake == WAKE_BEGUN ? WAKE_EARLY : WAKE_NONE;
}

void
cpu_pass_on(struct sched *sched, uint16_t number, struct thread *leaving, enum prev_state reason,
	    struct thread *coming, ticks now)
{
	count_run(sched, leaving, now);
	end_run(sched, number, leaving, now);
	step_off(leaving, reason, number, now);
	arrive(sched, coming, number, now);
	begin_slice(sched, number, coming, now);
	sched->latest_switch = now;
}

/* False if `leaving` has already turned up elsewhere. */
static bool
end_slice(struct sched *sched, uint16_t number, const struct thread *leaving, ticks now)
{
	const struct cpu *cpu = &sched->cpus[number];
	const bool as_came = leaving && leaving == cpu->came;

	if (as_came && !cpu->lost && !cpu->evicted) {
		report_slice(sched, number, now, true);
		return true;
	}

	/* Clocks may differ a little, so that it seems to come before it leaves. */
	const bool moved_on = as_came && cpu->evicted &&
			      (leaving->died || leaving->progress.state == STATE_RUNNING);

	sched->cpu_count = MAX(sched->cpu_count, number + 1U);
	abandon_slice(sched, number, now);
	return !moved_on;
}

void
cpu_hand_over(struct sched *sched, uint16_t number, struct thread *leaving, enum prev_state reason,
	      struct thread *coming, ticks now)
{
	const bool was_here = number == CPU_NONE || end_slice(sched, number, leaving, now);

	if (leaving && was_here)
		thread_leave(sched, leaving, reason, number, now);
	/* It is said to hand the CPU to itself as it dies, so what comes is another life. */
	if (coming && coming->died)
		coming = lives_next(sched, coming);
	if (coming)
		arrive(sched, coming, number, now);
	if (number != CPU_NONE) {
		struct cpu *cpu = &sched->cpus[number];

		begin_slice(sched, number, coming, now);
		cpu->first_switch = cpu->all_switches == 1 ? now : cpu->first_switch;
		cpu->switched = true;
		cpu->lost = cpu->evicted = false;
	}
	sched->latest_switch = now;
}

void
slice_open(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	if (!thread_runs_on(thread, cpu))
		cpu_hand_over(sched, cpu, NULL, PREV_UNKNOWN, thread, now);
}

void
slice_close(struct sched *sched, struct thread *thread, enum prev_state reason, uint16_t cpu,
	    ticks now)
{
	cpu_hand_over(sched, cpu, thread, reason, NULL, now);
}

void
thread_end(struct sched *sched, struct thread *thread, ticks now)
{
	/* It had to run to die, and that was not seen. */
	if (thread->progress.state != STATE_OFF || thread->progress.wake != WAKE_NONE)
		thread_doubt(sched, thread);
	enter_state(sched, thread, STATE_DEAD, now, thread->progress.cpu);
	die(thread, now);
}

G_GNUC_NO_INLINE struct thread *
thread_begin(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_actor(sched, event->other, event->cpu);

	if (!thread || thread->idle)
		return NULL;
	/* Several events may tell of one birth. */
	if (thread->progress.newborn)
		return thread;
	if (thread->progress.seen) {
		thread_doubt(sched, thread);
		thread_end(sched, thread, event->time);
		thread = lives_next(sched, thread);
	}
	enter_state(sched, thread, STATE_OFF, event->time, CPU_NONE);
	thread->forked = thread->progress.newborn = true;
	return thread;
}

/* Returns until when what is open on a CPU is known to have lasted. */
static ticks
recorded_until(const struct sched *sched, uint16_t cpu, ticks since, ticks last)
{
	if (cpu == CPU_NONE || !sched->stopped_cpus[cpu] || sched->stopped_early)
		return last;

	const ticks until = MAX(sched->cpus[cpu].last_event, since);

	return is_unrecorded(sched, cpu, (struct range){ since, until }) ? since : until;
}

/* Nothing ends an open wait, so nothing could contradict it either. */
static bool
is_followed_to_the_end(const struct sched *sched, const struct thread *thread)
{
	const struct thread_progress *progress = &thread->progress;

	/* A recording of chosen threads has the wake-ups that they give, but not what follows. */
	if (!(sched->counting.kinds & KIND(EVENT_SWITCH)))
		return progress->cpu != CPU_NONE || thread->forked || thread->run_overall;
	return progress->runqueue == CPU_NONE || sched->source.has_events[progress->runqueue];
}

static void
finish_thread(struct sched *sched, struct thread *thread, ticks last)
{
	struct thread_progress *progress = &thread->progress;

	settle_waking(sched, thread);
	if (!progress->seen || thread->died || thread->idle)
		return;
	if (progress->state == STATE_RUNNABLE && !is_followed_to_the_end(sched, thread))
		thread_doubt(sched, thread);

	const bool waits = progress->state == STATE_RUNNABLE;
	const uint16_t cpu = waits ? progress->runqueue : progress->cpu;
	const ticks until = waits || progress->state == STATE_RUNNING
				    ? recorded_until(sched, cpu, progress->since, last)
				    : last;

	if (waits && until > progress->since)
		runqueue_check_wait(sched, thread, cpu, until);
	if (progress->state == STATE_RUNNING)
		count_run(sched, thread, until);
	if (thread_is_asleep(thread) && !sched->counting.has_wakeups && !sched->facts.has_wakeups)
		progress->state = STATE_OFF;
	if (until < last) {
		if (until > progress->since)
			thread_report(sched, thread, until, cpu, true);
		progress->since = until;
		progress->state = STATE_UNKNOWN;
	}
	thread_report(sched, thread, last, cpu, true);
}

static void
finish_cpu(struct sched *sched, uint16_t number, ticks last)
{
	struct cpu *cpu = &sched->cpus[number];

	if (!cpu->came || cpu->lost || cpu->evicted) {
		abandon_slice(sched, number, last);
		return;
	}

	const ticks until = recorded_until(sched, number, cpu->since, last);

	report_slice(sched, number, until, true);
	if (until < last)
		report_part(sched, number, (struct range){ until, last }, CPU_UNKNOWN);
}

void
states_finish(struct sched *sched, ticks last)
{
	for (uint16_t number = 0; number < (uint16_t)sched->cpu_count; number++)
		finish_cpu(sched, number, last);
	for (size_t i = 0; !sched->stated.ended && i < sched_thread_count(sched); i++)
		finish_thread(sched, sched_thread(sched, i), last);
}
