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
	const bool waiting = span->state == STATE_WAITING;
	const bool finished_here = waiting & span->counted;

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

		if (span->state == STATE_WAITING && thread->progress.wake == WAKE_DONE)
			told.waker = &thread->waker;
		sched->observer.span(sched->observer.self, &told);
	}
}

G_GNUC_NO_INLINE void
thread_report(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu, bool open)
{
	const struct range whole = { thread->progress.since, end };
	const bool in_view = is_in_view(sched, whole, cpu);

	if (!in_view && !sched->observer.everywhere)
		return;

	struct span span = {
		.whole = whole,
		.seen = range_clip(whole, sched->window),
		.thread = thread,
		.state = thread->progress.state,
		.cpu = cpu,
		.open = open,
		.counted = in_view && !open && end < sched->window.end,
	};

	/* A thread on a CPU is vouched for by that CPU's own switches. */
	if (is_in_gap(sched, whole) && (span.state != STATE_RUNNING || cpu == CPU_NONE))
		span.state = STATE_UNKNOWN;
	if (in_view)
		add_to_totals(&thread->totals, &span);
	tell_span(sched, &span);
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
	enter_state(sched, thread, STATE_WAITING, woken, thread->progress.cpu);
	thread->progress.wake = WAKE_DONE;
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
	progress->newborn = false;
	thread->syscall.active = false;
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
step_off(struct thread *thread, enum leave_reason reason, uint16_t cpu, ticks now)
{
	static const uint8_t state_after[] = {
		[LEAVE_UNTOLD] = STATE_OFF,	   [LEAVE_VOLUNTARY] = STATE_OFF,
		[LEAVE_PREEMPTED] = STATE_WAITING, [LEAVE_SLEEP] = STATE_SLEEPING,
		[LEAVE_BLOCK] = STATE_BLOCKED,	   [LEAVE_STOP] = STATE_STOPPED,
		[LEAVE_DEAD] = STATE_DEAD,
	};
	struct thread_progress *progress = &thread->progress;

	progress->state = state_after[reason];
	progress->since = now;
	progress->cpu = progress->target = cpu;
	if (G_UNLIKELY(progress->wake != WAKE_NONE) && reason == LEAVE_PREEMPTED)
		progress->wake = WAKE_NONE;
}

void
thread_leave(struct sched *sched, struct thread *thread, enum leave_reason reason, uint16_t cpu,
	     ticks now)
{
	if (thread_runs_on(thread, cpu))
		count_run(sched, thread, now);
	else
		doubt_leaver(sched, thread, cpu, now);
	end_span(sched, thread, thread->progress.state, now, cpu);
	step_off(thread, reason, cpu, now);
	if (reason == LEAVE_DEAD || (thread->progress.doomed && reason != LEAVE_PREEMPTED))
		die(thread, now);
}

static inline void
arrive(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	/* A sleep that no wake-up ended is only known to have been time off. */
	static const uint8_t proves_to_be[] = {
		[STATE_UNKNOWN] = STATE_UNKNOWN, [STATE_WAITING] = STATE_WAITING,
		[STATE_SLEEPING] = STATE_OFF,	 [STATE_BLOCKED] = STATE_OFF,
		[STATE_STOPPED] = STATE_OFF,	 [STATE_OFF] = STATE_OFF,
		[STATE_DEAD] = STATE_DEAD,
	};
	struct thread_progress *progress = &thread->progress;

	if (G_UNLIKELY(progress->state == STATE_RUNNING))
		thread_doubt(sched, thread);
	else if (progress->wake == WAKE_EARLY)
		thread_begin_wait(sched, thread, progress->since);
	else
		settle_waking(sched, thread);

	const enum thread_state was = proves_to_be[progress->state];

	end_span(sched, thread, was, now, was == STATE_WAITING ? cpu : progress->cpu);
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

G_GNUC_NO_INLINE static void
report_slice(struct sched *sched, uint16_t number, ticks end, bool known)
{
	struct cpu *cpu = &sched->cpus[number];
	const struct range whole = { cpu->switched ? cpu->since : sched->first, end };
	const struct range seen = range_clip(whole, sched->window);
	const bool in_view = is_in_view(sched, whole, number);
	const enum cpu_state state = known ? state_while_running(sched, cpu->came) : CPU_UNKNOWN;

	if (in_view)
		add_to_cpu_totals(cpu, state, range_length(seen));
	if (in_view || sched->observer.everywhere)
		tell_slice(sched, number, state, whole, seen);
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

G_GNUC_NO_INLINE void
note_gap(struct sched *sched, ticks begin, ticks end)
{
	if (!sched->informed && !sched->stated.is_excerpt)
		gaps_add(&sched->found_gaps, (struct range){ begin, end });
}

/* The slice did not end as it should, so neither it nor its thread's span is known. */
G_GNUC_NO_INLINE static void
abandon_slice(struct sched *sched, uint16_t number, ticks now)
{
	struct cpu *cpu = &sched->cpus[number];

	if (cpu->lost)
		note_gap(sched, cpu->since, now);
	if (cpu->came && !cpu->evicted)
		thread_doubt(sched, cpu->came);
	report_slice(sched, number, now, false);
}

static inline void
begin_slice(struct cpu *cpu, struct thread *coming, ticks now)
{
	cpu->came = coming;
	cpu->since = now;
	cpu->has_idled |= coming && coming->idle;
	cpu->depth = 0;
}

void
cpu_pass_on(struct sched *sched, uint16_t number, struct thread *leaving, enum leave_reason reason,
	    struct thread *coming, ticks now)
{
	count_run(sched, leaving, now);
	end_run(sched, number, leaving, now);
	step_off(leaving, reason, number, now);
	arrive(sched, coming, number, now);
	begin_slice(&sched->cpus[number], coming, now);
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
cpu_hand_over(struct sched *sched, uint16_t number, struct thread *leaving,
	      enum leave_reason reason, struct thread *coming, ticks now)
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

		begin_slice(cpu, coming, now);
		cpu->switched = true;
		cpu->lost = cpu->evicted = false;
	}
	sched->latest_switch = now;
}

void
slice_open(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	if (!thread_runs_on(thread, cpu))
		cpu_hand_over(sched, cpu, NULL, LEAVE_UNTOLD, thread, now);
}

void
slice_close(struct sched *sched, struct thread *thread, enum leave_reason reason, uint16_t cpu,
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

static void
finish_thread(struct sched *sched, struct thread *thread, ticks last)
{
	struct thread_progress *progress = &thread->progress;

	settle_waking(sched, thread);
	if (!progress->seen || thread->died || thread->idle)
		return;
	if (progress->state == STATE_RUNNING)
		count_run(sched, thread, last);
	if (thread_is_asleep(thread) && !sched->counting.has_wakeups && !sched->facts.has_wakeups)
		progress->state = STATE_OFF;
	thread_report(sched, thread, last,
		      progress->state == STATE_WAITING ? progress->target : progress->cpu, true);
}

void
states_finish(struct sched *sched, ticks last)
{
	for (uint16_t number = 0; number < (uint16_t)sched->cpu_count; number++) {
		const struct cpu *cpu = &sched->cpus[number];

		if (cpu->came && !cpu->lost && !cpu->evicted)
			report_slice(sched, number, last, true);
		else
			abandon_slice(sched, number, last);
	}
	for (size_t i = 0; !sched->stated.ended && i < sched_thread_count(sched); i++)
		finish_thread(sched, sched_thread(sched, i), last);
}
