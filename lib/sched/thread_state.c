/*
 * A thread from one state to the next (rules 1 and 5).
 *
 * A state is only a belief until the event that ends it bears it out: a running thread must be
 * the one that leaves its CPU, and a sleeping one must be woken. When the event disagrees, the
 * open span is relabelled, as unknown or as off, before it is emitted.
 *
 * Idle threads go through the same states as the others, but their spans are taken back. Whether
 * the next thread is an idle one is a branch that no processor could predict.
 */
#include "lib/sched/model.h"

static inline void
add_detail(struct sched *sched, const struct thread *thread, bool waits)
{
	struct span_detail *detail = last_detail(sched);

	if (sched->pass.needs & NEEDS_WAKERS && thread->status.wake == WAKE_DONE)
		detail->of.waker = thread->waker;
	if (sched->pass.needs & NEEDS_STACKS)
		*(waits && thread->status.wake == WAKE_DONE ? &detail->of.waker.wakee_stack
							    : &detail->of.stack) =
			thread->stack ? thread->stack : thread->caller;
	if (sched->pass.needs & NEEDS_SYSCALLS)
		detail->syscall = thread->syscall;
}

static inline struct raw_span *
emit_state(struct sched *sched, struct thread *thread, unsigned state, struct range whole,
	   uint16_t cpu, unsigned flags)
{
	const unsigned needs = sched->pass.needs;

	if (state == STATE_RUNNABLE) {
		flags |= (thread->status.wake == WAKE_DONE ? SPAN_WOKEN : 0U) |
			 (thread->status.runqueue != cpu ? SPAN_RUNQUEUE_UNKNOWN : 0U);
		if (G_UNLIKELY(thread->migrations)) {
			runqueue_emit_parts(sched, thread, whole);
			flags |= SPAN_MIGRATED;
		}
	}

	struct raw_span *span = emit(sched, state, whole, thread, cpu);

	span->flags = (uint16_t)flags;
	span->prio = state == STATE_RUNNING ? thread->status.top_prio : thread->status.prio;
	if (needs & (NEEDS_WAKERS | NEEDS_STACKS | NEEDS_SYSCALLS))
		add_detail(sched, thread, state == STATE_RUNNABLE);
	if (state == STATE_RUNNABLE && needs & NEEDS_THROTTLING)
		throttling_judge(sched, thread, span);
	sched->next_span -= thread->idle;
	return span;
}

static inline unsigned
flags_of_run(const struct thread *thread)
{
	return (thread->status.migrated & !thread->status.unaccounted) ? SPAN_MIGRATED : 0;
}

/* Rules 3, 4 and 7. */
G_GNUC_NO_INLINE static struct raw_span *
emit_doubtful(struct sched *sched, struct thread *thread, struct range whole, uint16_t cpu,
	      unsigned flags)
{
	const struct range suspended = suspended_part(sched, whole);
	unsigned state = thread->status.state;

	/* A CPU's own switches vouch for the thread that is on it. */
	if (thread->pid_filter.filtered_out ||
	    (is_in_gap(sched, whole) && (state != STATE_RUNNING || cpu == CPU_NONE)))
		state = STATE_UNKNOWN;
	thread->status.unaccounted |= state == STATE_UNKNOWN;
	if (range_length(suspended)) {
		if (whole.begin < suspended.begin)
			emit_state(sched, thread, state,
				   (struct range){ whole.begin, suspended.begin }, cpu, 0);
		emit_state(sched, thread, STATE_UNKNOWN, suspended, cpu, SPAN_SUSPENDED);
		whole.begin = suspended.end;
	}
	return emit_state(sched, thread, state, whole, cpu, flags);
}

struct raw_span *
thread_emit(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu, unsigned flags)
{
	const struct range whole = { thread->status.since, end };

	if (G_UNLIKELY(thread->status.state == STATE_RUNNING))
		flags |= flags_of_run(thread);
	return G_UNLIKELY(sched->has_gaps)
		       ? emit_doubtful(sched, thread, whole, cpu, flags)
		       : emit_state(sched, thread, thread->status.state, whole, cpu, flags);
}

/* Returns the span that ends, if there is one. `cpu` is what that is put down to. */
static inline struct raw_span *
enter_state(struct sched *sched, struct thread *thread, enum thread_state state, ticks now,
	    uint16_t cpu)
{
	struct raw_span *ended = NULL;

	if (G_LIKELY(thread->status.seen)) {
		ended = thread_emit(sched, thread, now, cpu, 0);
	} else {
		thread->born = now;
		thread->status.seen = true;
	}
	thread->status.state = (uint8_t)state;
	thread->status.since = now;
	return ended;
}

void
thread_begin_wait(struct sched *sched, struct thread *thread, ticks woken)
{
	enter_state(sched, thread, STATE_RUNNABLE, woken, thread->status.cpu);
	thread->status.wake = WAKE_DONE;
	thread->status.enqueued = false;
	thread->syscall.wakeups = (uint8_t)MIN(thread->syscall.wakeups + 1, 2);
}

/* No sched_wakeup followed the sched_waking, so the wait did start there. */
static inline void
settle_waking(struct sched *sched, struct thread *thread)
{
	if (thread->status.wake == WAKE_BEGUN)
		thread_begin_wait(sched, thread, thread->status.woken);
}

G_GNUC_NO_INLINE void
thread_mark_unknown(struct sched *sched, struct thread *thread)
{
	struct thread_status *status = &thread->status;

	if (status->state == STATE_RUNNING && status->cpu != CPU_NONE)
		sched->cpus[status->cpu].seen_elsewhere = true;
	settle_waking(sched, thread);
	status->state = STATE_UNKNOWN;
	status->wake = WAKE_NONE;
	status->newborn = status->runqueue_known = false;
	status->unaccounted = true;
	thread->syscall.active = false;
	thread->stack = thread->caller = 0;
	runqueue_forget(thread);
	interrupts_forget(sched, thread);
}

G_GNUC_NO_INLINE void
thread_judge_unknown(struct sched *sched, struct thread *thread)
{
	if (sched->verdicts.unknown)
		sched->verdicts.unknown(sched->verdicts.self, thread, CPU_NONE);
	thread_mark_unknown(sched, thread);
}

static void
die(struct thread *thread, ticks now)
{
	if (thread->id == TASK_IDLE) {
		thread->status.state = STATE_OFF;
		return;
	}
	thread->status.state = STATE_DEAD;
	thread->died = true;
	thread->death = now;
}

/* At its CPU's first switch, prev has been running all along, and keeps its waking and call. */
G_GNUC_NO_INLINE static void
mark_prev_unknown(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	const bool ran_on = !thread->status.seen && cpu != CPU_NONE && !sched->cpus[cpu].switched;
	const bool woken = ran_on && thread->status.wake == WAKE_BEGUN &&
			   !is_in_gap(sched, (struct range){ thread->status.woken, now });
	const bool calling = ran_on && thread->syscall.active &&
			     !is_in_gap(sched, (struct range){ thread->syscall.since, now });

	thread_mark_unknown(sched, thread);
	thread->status.wake = woken ? WAKE_EARLY : WAKE_NONE;
	thread->syscall.active = calling;
}

static inline void
count_run(struct sched *sched, struct thread *thread, ticks end)
{
	if (!sched->caps.is_complete)
		thread->run_overall += end - thread->status.since;
}

struct raw_span *
thread_emit_run(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	emit_in_kernel(sched, thread, now);
	count_run(sched, thread, now);

	struct raw_span *run =
		emit(sched, SPAN_RUN + (SPAN_IDLE - SPAN_RUN) * (unsigned)thread->idle,
		     (struct range){ thread->status.since, now }, thread, cpu);

	run->flags = (uint16_t)flags_of_run(thread);
	return run;
}

/* An idle thread's span has been taken back. */
G_GNUC_NO_INLINE struct raw_span *
thread_end_run(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	if (thread_runs_on(thread, cpu))
		count_run(sched, thread, now);
	else
		mark_prev_unknown(sched, thread, cpu, now);

	struct raw_span *ended = enter_state(sched, thread, STATE_UNKNOWN, now, cpu);

	return thread->idle ? NULL : ended;
}

void
thread_switch_out(struct sched *sched, struct thread *thread, enum prev_state state, uint16_t cpu,
		  ticks now)
{
	static const uint8_t state_after[] = {
		[PREV_UNKNOWN] = STATE_OFF,	   [PREV_VOLUNTARY] = STATE_OFF,
		[PREV_PREEMPTED] = STATE_RUNNABLE, [PREV_SLEEPING] = STATE_SLEEPING,
		[PREV_BLOCKED] = STATE_BLOCKED,	   [PREV_STOPPED] = STATE_STOPPED,
		[PREV_DEAD] = STATE_DEAD,
	};
	struct thread_status *status = &thread->status;

	status->state = state_after[state];
	status->since = now;
	status->cpu = status->runqueue = cpu;
	status->runqueue_known = cpu != CPU_NONE;
	status->enqueued = state == PREV_PREEMPTED;
	status->unaccounted = false;
	if (sched->pass.needs & NEEDS_STACKS) {
		thread->caller = thread->next_caller;
		thread->stack = thread->next_caller = 0;
	}
	if (G_UNLIKELY(status->wake != WAKE_NONE) && state == PREV_PREEMPTED) {
		status->wake = WAKE_NONE;
		/* A thread that is being woken as it goes to sleep is recorded as runnable. */
		if (now - status->woken <= sched->pass.millisecond)
			status->woken = now;
	}
	if (G_UNLIKELY(state == PREV_DEAD || status->dies_at_switch_out) && state != PREV_PREEMPTED)
		die(thread, now);
}

/* Rules 4 and 6. Most waits need no check, and which do cannot be predicted. */
static inline void
check_wait(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	const struct thread_status *status = &thread->status;
	const bool moved = (status->runqueue != cpu) & status->runqueue_known;

	if (G_LIKELY(!((moved | sched->checks_all_waits) & !thread->idle)))
		return;
	if (moved && !sched->seen_caps.has_migrations)
		sched->missing.untraced_migration = now;
	if (moved)
		runqueue_check_departure(sched, thread, now);
	sched->checks_all_waits = sched->caps.partial ||
				  !(sched->seen_caps.has_wakeups || sched->missing.passed_over);
	if (sched->checks_all_waits || sched->seen_caps.has_migrations)
		runqueue_check_wait(sched, thread, cpu, now);
}

struct raw_span *
thread_switch_in(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	struct thread_status *status = &thread->status;

	if (G_UNLIKELY(status->state == STATE_RUNNING))
		missing_contradict(sched, thread, now);
	/* In a partial trace, the wake-up that truly ended the sleep may be missing. */
	else if (status->wake == WAKE_EARLY && !sched->caps.partial)
		thread_begin_wait(sched, thread, status->since);
	else
		settle_waking(sched, thread);
	if (status->state == STATE_RUNNABLE)
		check_wait(sched, thread, cpu, now);
	if (G_UNLIKELY(cpu != CPU_NONE && sched->cpus[cpu].came_unwoken > status->since) &&
	    status->state == STATE_RUNNABLE)
		runqueue_check_idle(sched, thread, cpu, now);

	struct raw_span *ended;

	if (status->state == STATE_RUNNABLE) {
		ended = enter_state(sched, thread, STATE_RUNNING, now, cpu);
	} else {
		if (sched->seen_caps.has_wakeups && thread_is_asleep(thread) && !thread->idle &&
		    cpu != CPU_NONE)
			sched->cpus[cpu].came_unwoken = now;
		/* A sleep that no wake-up ended is only known to have been time off. */
		status->state = status->state == STATE_UNKNOWN ? STATE_UNKNOWN : STATE_OFF;
		ended = enter_state(sched, thread, STATE_RUNNING, now, status->cpu);
	}
	status->migrated = (status->cpu != cpu) & (status->cpu != CPU_NONE);
	if (G_UNLIKELY(thread->migrations))
		runqueue_forget(thread);
	status->wake = WAKE_NONE;
	status->newborn = false;
	status->cpu = cpu;
	thread->kernel_since = now;
	return ended;
}

void
thread_end(struct sched *sched, struct thread *thread, ticks now)
{
	/* It had to run to die, and that was not seen. */
	if (thread->status.state != STATE_OFF || thread->status.wake != WAKE_NONE)
		thread_mark_unknown(sched, thread);
	enter_state(sched, thread, STATE_DEAD, now, thread->status.cpu);
	die(thread, now);
}

G_GNUC_NO_INLINE struct thread *
thread_begin(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup_live(sched, event->fork.child, event->cpu);

	if (!thread || thread->idle)
		return NULL;
	/* Several events may tell of one birth. */
	if (thread->status.newborn)
		return thread;
	if (thread->status.seen) {
		thread_mark_unknown(sched, thread);
		thread_end(sched, thread, event->time);
		thread = thread_next_life(sched, thread);
	}
	enter_state(sched, thread, STATE_OFF, event->time, CPU_NONE);
	thread->forked = thread->status.newborn = true;
	return thread;
}

/* Nothing ends an open wait, so nothing could contradict it either. */
static bool
is_followed_to_the_end(const struct sched *sched, const struct thread *thread)
{
	const struct thread_status *status = &thread->status;

	/* A recording of chosen threads has the wake-ups that they give, but not what follows. */
	if (!(sched->seen_caps.kinds & KIND(EVENT_SWITCH)))
		return status->cpu != CPU_NONE || thread->forked || thread->run_overall;
	return status->runqueue == CPU_NONE || sched->pass.has_events[status->runqueue];
}

void
thread_finish(struct sched *sched, struct thread *thread, ticks last)
{
	struct thread_status *status = &thread->status;

	settle_waking(sched, thread);
	if (!status->seen || thread->died || thread->idle)
		return;
	if (status->state == STATE_RUNNABLE && !is_followed_to_the_end(sched, thread))
		thread_mark_unknown(sched, thread);

	const bool waits = status->state == STATE_RUNNABLE, runs = status->state == STATE_RUNNING;
	const uint16_t cpu = waits ? status->runqueue : status->cpu;
	const ticks until =
		cpu_recorded_until(sched, waits || runs ? cpu : CPU_NONE, status->since, last);

	if (waits && until > status->since)
		runqueue_check_open_wait(sched, thread, until);
	if (runs) {
		emit_in_kernel(sched, thread, until);
		count_run(sched, thread, until);
	}
	if (thread_is_asleep(thread) && !sched->seen_caps.has_wakeups && !sched->caps.has_wakeups)
		status->state = STATE_OFF;
	if (until < last) {
		if (until > status->since)
			thread_emit(sched, thread, until, cpu, SPAN_OPEN);
		status->since = until;
		status->state = STATE_UNKNOWN;
	}
	thread_emit(sched, thread, last, cpu, SPAN_OPEN);
}
