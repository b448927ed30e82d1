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
#include "lib/sched/model.h"

static inline void
add_to_totals(struct thread_totals *totals, const struct span *span)
{
	const bool waiting = span->state == STATE_WAITING;
	const bool finished_here = waiting & span->counted;

	*(span->open && waiting ? &totals->open_wait : &totals->time[span->state]) +=
		range_length(span->seen);
	totals->waits += finished_here;
	totals->wait_max = MAX(totals->wait_max, range_length(span->whole) & -(ticks)finished_here);
}

static inline void
report_span(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu, bool open)
{
	const struct thread_progress *progress = &thread->progress;
	const struct range whole = { progress->since, end };
	const bool in_view = is_in_view(sched, whole, cpu);

	if (!in_view && !sched->observer.everywhere)
		return;

	struct span span = {
		.whole = whole,
		.seen = range_clip(whole, sched->window),
		.thread = thread,
		.state = progress->state,
		.cpu = cpu,
		.open = open,
		.counted = in_view && !open && end < sched->window.end,
	};

	/* A thread on a CPU is vouched for by that CPU's own switches. */
	if (is_in_gap(sched, whole) && (span.state != STATE_RUNNING || cpu == CPU_NONE))
		span.state = STATE_UNKNOWN;
	if (in_view)
		add_to_totals(&thread->totals, &span);
	if (sched->observer.span && !thread->idle &&
	    (thread->selected || sched->observer.every_thread)) {
		struct span told = span;

		if (span.state == STATE_WAITING && progress->wake == WAKE_DONE)
			told.waker = &thread->waker;
		sched->observer.span(sched->observer.self, &told);
	}
}

void
thread_report(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu, bool open)
{
	report_span(sched, thread, end, cpu, open);
}

/* `cpu` is what the span that ends here is put down to. */
static inline void
enter_state(struct sched *sched, struct thread *thread, enum thread_state state, ticks now,
	    uint16_t cpu)
{
	struct thread_progress *progress = &thread->progress;

	if (G_LIKELY(progress->seen)) {
		report_span(sched, thread, now, cpu, false);
	} else {
		progress->seen = true;
		thread->born = now;
	}
	progress->state = (uint8_t)state;
	progress->since = now;
}

static inline void
begin_wait(struct sched *sched, struct thread *thread, ticks woken)
{
	enter_state(sched, thread, STATE_WAITING, woken, thread->progress.cpu);
	thread->progress.wake = WAKE_DONE;
}

/* No wake-up followed the waking, so the wait did start there. */
static inline void
settle_waking(struct sched *sched, struct thread *thread)
{
	if (thread->progress.wake == WAKE_BEGUN)
		begin_wait(sched, thread, thread->progress.woken);
}

/* The thread is not where it was believed to be. */
G_GNUC_NO_INLINE static void
doubt(struct sched *sched, struct thread *thread)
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

	doubt(sched, thread);
	thread->progress.wake = woken ? WAKE_EARLY : WAKE_NONE;
	thread->syscall.active = calling;
}

static inline void
leave(struct sched *sched, struct thread *thread, enum leave_reason reason, uint16_t cpu, ticks now)
{
	static const uint8_t state_after[] = {
		[LEAVE_UNTOLD] = STATE_OFF,	   [LEAVE_VOLUNTARY] = STATE_OFF,
		[LEAVE_PREEMPTED] = STATE_WAITING, [LEAVE_SLEEP] = STATE_SLEEPING,
		[LEAVE_BLOCK] = STATE_BLOCKED,	   [LEAVE_STOP] = STATE_STOPPED,
		[LEAVE_DEAD] = STATE_DEAD,
	};
	struct thread_progress *progress = &thread->progress;

	if (G_UNLIKELY(progress->state != STATE_RUNNING || progress->cpu != cpu))
		doubt_leaver(sched, thread, cpu, now);
	else if (thread->syscall.active)
		report_in_kernel(sched, thread, now);
	if (!sched->informed && progress->state == STATE_RUNNING)
		thread->run_overall += now - progress->since;
	enter_state(sched, thread, state_after[reason], now, cpu);
	progress->cpu = progress->target = cpu;
	progress->wake = reason == LEAVE_PREEMPTED ? WAKE_NONE : progress->wake;
	if (G_UNLIKELY(reason == LEAVE_DEAD || (progress->doomed && reason != LEAVE_PREEMPTED)))
		die(thread, now);
}

static inline void
arrive(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	struct thread_progress *progress = &thread->progress;

	if (G_UNLIKELY(progress->state == STATE_RUNNING))
		doubt(sched, thread);
	else if (progress->wake == WAKE_EARLY)
		begin_wait(sched, thread, progress->since);
	else
		settle_waking(sched, thread);
	progress->state = thread_is_asleep(thread) ? STATE_OFF : progress->state;
	enter_state(sched, thread, STATE_RUNNING, now,
		    progress->state == STATE_WAITING ? cpu : progress->cpu);
	progress->wake = WAKE_NONE;
	progress->newborn = false;
	progress->cpu = cpu;
	if (thread->syscall.active)
		thread->kernel_since = now;
}

static inline void
report_slice(struct sched *sched, uint16_t number, ticks end, bool known)
{
	struct cpu *cpu = &sched->cpus[number];
	const struct range whole = { cpu->switched ? cpu->since : sched->first, end };
	const bool in_view = is_in_view(sched, whole, number);

	if (!in_view && !sched->observer.everywhere)
		return;

	static const uint8_t states[2][2] = { { CPU_BUSY, CPU_IDLE }, { CPU_BUSY, CPU_UNKNOWN } };
	const enum cpu_state state =
		known ? states[sched->facts.filtered][cpu->came->idle] : CPU_UNKNOWN;
	const struct range seen = range_clip(whole, sched->window);

	if (in_view)
		cpu->totals.time[state] += range_length(seen);
	if (in_view && known)
		cpu->totals.selected +=
			range_length(seen) * (cpu->came->selected & !cpu->came->idle);
	if (sched->observer.slice) {
		const struct slice slice = { whole, seen, state == CPU_BUSY ? cpu->came : NULL,
					     state, number };

		sched->observer.slice(sched->observer.self, &slice);
	}
}

G_GNUC_NO_INLINE static void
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
		doubt(sched, cpu->came);
	report_slice(sched, number, now, false);
}

/* `leaving` and `coming` are NULL where they are not known. Reports the slice, and its thread. */
static inline void
hand_over(struct sched *sched, uint16_t number, struct thread *leaving, enum leave_reason reason,
	  struct thread *coming, ticks now)
{
	bool moved_on = false;

	if (G_LIKELY(number != CPU_NONE)) {
		struct cpu *cpu = &sched->cpus[number];

		if (G_LIKELY(leaving && leaving == cpu->came && !cpu->lost && !cpu->evicted)) {
			report_slice(sched, number, now, true);
		} else {
			/* Clocks may differ a little, so that it seems to come before it leaves. */
			moved_on = leaving && leaving == cpu->came && cpu->evicted &&
				   (leaving->died || leaving->progress.state == STATE_RUNNING);
			sched->cpu_count = MAX(sched->cpu_count, number + 1U);
			abandon_slice(sched, number, now);
		}
	}
	if (leaving && !moved_on)
		leave(sched, leaving, reason, number, now);
	/* It is said to hand the CPU to itself as it dies, so what comes is another life. */
	if (G_UNLIKELY(coming && coming->died))
		coming = lives_next(sched, coming);
	if (coming)
		arrive(sched, coming, number, now);
	if (G_LIKELY(number != CPU_NONE)) {
		struct cpu *cpu = &sched->cpus[number];

		cpu->came = coming;
		cpu->since = now;
		cpu->switched = true;
		cpu->lost = cpu->evicted = false;
		cpu->has_idled |= coming && coming->idle;
		cpu->depth = 0;
	}
	sched->latest_switch = now;
}

void
slice_open(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	if (thread->progress.state != STATE_RUNNING || thread->progress.cpu != cpu)
		hand_over(sched, cpu, NULL, LEAVE_UNTOLD, thread, now);
}

void
slice_close(struct sched *sched, struct thread *thread, enum leave_reason reason, uint16_t cpu,
	    ticks now)
{
	hand_over(sched, cpu, thread, reason, NULL, now);
}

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
	return G_UNLIKELY(sched->facts.garbled_states) ? LEAVE_UNTOLD
						       : (enum leave_reason)event->leave;
}

static inline void
count_departure(struct sched *sched, struct thread *thread, const struct event *event)
{
	const enum leave_reason reason = reason_of(sched, event);

	sched->idle_departures += event->task == TASK_IDLE;
	sched->idle_sleeps += (event->task == TASK_IDLE) & (event->leave == LEAVE_SLEEP);
	sched->preempted_by_idle += (event->other == TASK_IDLE) & (event->leave == LEAVE_PREEMPTED);
	sched->counting.switches++;
	sched->leave_reasons |= 1U << reason;
	if (!is_counted(sched, event->time, event->cpu))
		return;
	if (event->cpu != CPU_NONE)
		sched->cpus[event->cpu].totals.switches++;
	if (thread) {
		thread->totals.switches_out++;
		thread->totals.forced += reason == LEAVE_PREEMPTED;
		thread->totals.voluntary += (reason != LEAVE_PREEMPTED) & (reason != LEAVE_UNTOLD);
	}
}

static inline void
count_arrival(const struct sched *sched, struct thread *thread, const struct event *event)
{
	if (is_counted(sched, event->time, event->cpu)) {
		thread->totals.switches_in++;
		thread->totals.migrations +=
			(thread->progress.cpu != event->cpu) & (thread->progress.cpu != CPU_NONE);
	}
}

static void
note_broken_chain(struct sched *sched, const struct cpu *cpu, ticks now)
{
	sched->counting.broken_switches++;
	note_gap(sched, cpu->since, now);
}

__attribute__((flatten)) void
take_switch(struct sched *sched, const struct event *event)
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
	hand_over(sched, event->cpu, leaving, reason_of(sched, event), coming, event->time);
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
	hand_over(sched, event->cpu, NULL, LEAVE_UNTOLD, thread, event->time);
}

void
thread_end(struct sched *sched, struct thread *thread, ticks now)
{
	/* It had to run to die, and that was not seen. */
	if (thread->progress.state != STATE_OFF || thread->progress.wake != WAKE_NONE)
		doubt(sched, thread);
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
		doubt(sched, thread);
		thread_end(sched, thread, event->time);
		thread = lives_next(sched, thread);
	}
	enter_state(sched, thread, STATE_OFF, event->time, CPU_NONE);
	thread->forked = thread->progress.newborn = true;
	return thread;
}

static inline void
note_waker(struct sched *sched, struct thread *thread, const struct event *event)
{
	if (sched->observer.span)
		thread->waker = waker_of(sched, event);
}

static inline struct thread *
who_is_woken(struct sched *sched, const struct event *event)
{
	struct thread *thread = G_UNLIKELY(event->flags & EVENT_NEW_THREAD)
					? thread_begin(sched, event)
					: lives_actor(sched, event->other, event->cpu);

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
		doubt(sched, thread);
	if (thread->progress.state == STATE_WAITING)
		return NULL;
	if (event->target_cpu >= 0 && event->target_cpu < MAX_CPUS)
		thread->progress.target = (uint16_t)event->target_cpu;
	return thread;
}

__attribute__((flatten)) void
take_waking(struct sched *sched, const struct event *event)
{
	struct thread *thread = who_is_woken(sched, event);

	if (!thread || thread->progress.wake == WAKE_BEGUN)
		return;
	thread->progress.wake = thread->progress.state == STATE_RUNNING ? WAKE_EARLY : WAKE_BEGUN;
	thread->progress.woken = event->time;
	note_waker(sched, thread, event);
}

__attribute__((flatten)) void
take_wakeup(struct sched *sched, const struct event *event)
{
	struct thread *thread = who_is_woken(sched, event);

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
	begin_wait(sched, thread, event->time);
}

void
take_state(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	/* A dump takes time, so whatever events have said meanwhile is newer. */
	if (!thread || thread->idle || thread->progress.seen ||
	    thread->progress.wake != WAKE_NONE || event->leave == LEAVE_UNTOLD)
		return;
	leave(sched, thread, (enum leave_reason)event->leave, CPU_NONE, event->time);
}

void
take_loss(struct sched *sched, const struct event *event)
{
	const bool everywhere = event->cpu == CPU_NONE;

	if (event->count && range_holds(sched->window, event->time) &&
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

static void
finish_thread(struct sched *sched, struct thread *thread, ticks last)
{
	struct thread_progress *progress = &thread->progress;

	settle_waking(sched, thread);
	if (!progress->seen || thread->died || thread->idle)
		return;
	if (progress->state == STATE_RUNNING && thread->syscall.active)
		report_in_kernel(sched, thread, last);
	if (progress->state == STATE_RUNNING && !sched->informed)
		thread->run_overall += last - progress->since;
	if (thread_is_asleep(thread) && !sched->counting.has_wakeups && !sched->facts.has_wakeups)
		progress->state = STATE_OFF;
	report_span(sched, thread, last,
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
