#include "lib/sched/snapshot.h"

#include "lib/sched/model.h"

static const char *const words[SNAP_NOTHING_KNOWN] = {
	[SNAP_EXCERPT] = "excerpt",
	[SNAP_CPU] = "cpu",
	[SNAP_GAP_BEGIN] = "gap_begin",
	[SNAP_GAP_END] = "gap_end",
	[SNAP_NAMED] = "named",
	[SNAP_SINCE] = "since",
	[SNAP_WAKING] = "waking",
	[SNAP_HOLDS] = "holds",
	[SNAP_END] = "end",
	[SNAP_UNTIL] = "until",
	[SNAP_SUCCEEDED] = "succeeded",
	[SNAP_UNKNOWN] = "unknown",
	[SNAP_ASSUMED] = "assumed",
	[SNAP_SUSPENDED] = "suspended",
	[SNAP_MOVED] = "moved",
	[SNAP_STOPPED] = "stopped",
	[SNAP_PRIORITY] = "priority",
	[SNAP_CGROUP] = "cgroup",
	[SNAP_THROTTLED] = "throttled",
	[SNAP_RECORDED] = "recorded",
	[SNAP_AT] = "at",
	[SNAP_WAKER] = "waker",
	[SNAP_WOKEN] = "woken",
	[SNAP_RESUMED] = "resumed",
};

/* A window may lack these though they were being recorded. The index is the number of the bit. */
static const kind_set recorded_kinds[] = {
	KIND(EVENT_IRQ_ENTRY) | KIND(EVENT_IRQ_EXIT),
	KIND(EVENT_SOFTIRQ_ENTRY) | KIND(EVENT_SOFTIRQ_EXIT),
	KIND(EVENT_VECTOR_ENTRY) | KIND(EVENT_VECTOR_EXIT),
	KIND(EVENT_TIMER_ENTRY),
	KIND(EVENT_TIMER_EXIT),
	KIND(EVENT_TIMER_START),
	KIND(EVENT_SYSCALL_ENTRY),
	KIND(EVENT_SYSCALL_EXIT),
	KINDS_LOCK,
	KIND(EVENT_CPU_IDLE),
	KIND(EVENT_CPU_FREQUENCY),
};

name_id
snapshot_word_name(enum snapshot_word which)
{
	return name_intern(words[which], strlen(words[which]));
}

enum snapshot_word
snapshot_word_of(const struct event *event)
{
	const char *word = name_text(event->other_name);
	enum snapshot_word which = SNAP_EXCERPT;

	while (which < SNAP_NOTHING_KNOWN && g_strcmp0(words[which], word) != 0)
		which++;
	return which;
}

int32_t
caps_to_bits(const struct sched *sched, const struct trace_caps *caps)
{
	return caps->has_wakeups * CAP_WAKEUPS | caps->has_preemption * CAP_PREEMPTION |
	       caps->has_sleep * CAP_SLEEP | caps->has_idle * CAP_IDLE | caps->has_pids * CAP_PIDS |
	       caps->filtered * CAP_FILTERED | caps->partial * CAP_PARTIAL |
	       sched->filtered_by_pid * CAP_FILTERED_BY_PID |
	       (caps->state_bug == STATES_SHIFTED) * CAP_SHIFTED |
	       caps->has_migrations * CAP_MIGRATIONS | CAP_THROTTLING;
}

int32_t
kinds_to_bits(kind_set kinds)
{
	int32_t bits = 0;

	for (size_t bit = 0; bit < G_N_ELEMENTS(recorded_kinds); bit++)
		bits |= ((kinds & recorded_kinds[bit]) != 0) << bit;
	return bits;
}

static void
handle_recorded(struct sched *sched, int32_t bits)
{
	for (size_t bit = 0; bit < G_N_ELEMENTS(recorded_kinds); bit++)
		sched->snapshot.kinds |= bits >> bit & 1 ? recorded_kinds[bit] : 0;
}

void
snapshot_caps(const struct sched *sched, struct trace_caps *caps)
{
	const int32_t bits = sched->snapshot.caps;

	if (sched->snapshot.is_excerpt)
		caps->has_wakeups = caps->has_preemption = caps->has_sleep = caps->has_pids = false;
	caps->kinds |= sched->snapshot.kinds;
	caps->has_wakeups |= (bits & CAP_WAKEUPS) != 0;
	caps->has_preemption |= (bits & CAP_PREEMPTION) != 0;
	caps->has_sleep |= (bits & CAP_SLEEP) != 0;
	caps->has_pids |= (bits & CAP_PIDS) != 0;
	caps->has_migrations |= (bits & CAP_MIGRATIONS) != 0;
	if (!sched->snapshot.is_excerpt)
		return;
	caps->has_idle = bits & CAP_IDLE;
	caps->filtered = bits & CAP_FILTERED;
	caps->partial = bits & CAP_PARTIAL;
	caps->state_bug = bits & CAP_SHIFTED ? STATES_MENDED : STATES_SOUND;
}

static void
handle_excerpt(struct sched *sched, const struct event *event, int32_t details)
{
	struct snapshot *snapshot = &sched->snapshot;

	if (snapshot->has_statements)
		return;
	snapshot->is_excerpt = snapshot->has_statements = true;
	snapshot->caps = details;
	sched->filtered_by_pid = details & CAP_FILTERED_BY_PID;
	sched->has_gaps |= details & (CAP_FILTERED | CAP_FILTERED_BY_PID);
	sched->coverage.some_cpus = details & CAP_SOME_CPUS;
	sched->coverage.window = (struct range){ event->time, MAX(event->count, event->time) };
	snapshot_caps(sched, &sched->caps);
}

/* The recorder marks every loss, so a CPU that is silent at a segment's end was not stopped. */
static void
handle_resumed(struct sched *sched, int32_t details)
{
	if (sched->snapshot.has_statements)
		return;
	sched->snapshot.caps = details & ~CAP_THROTTLING;
	sched->snapshot.has_statements = sched->pass.never_overwritten = true;
}

static void
handle_gap_end(struct sched *sched, struct gaps *gaps, ticks end)
{
	if (!sched->caps.is_complete && sched->snapshot.gap_begin <= end &&
	    (!gaps->count || gaps->ranges[gaps->count - 1].end <= end))
		gaps_add(gaps, (struct range){ sched->snapshot.gap_begin, end });
}

static void
handle_stopped(struct sched *sched, uint16_t cpu, ticks time)
{
	sched->stopped_cpus[cpu] = true;
	sched->cpus[cpu].last_event = time;
}

static void
handle_of_cpu(struct sched *sched, const struct event *event, enum snapshot_word which,
	      int32_t details)
{
	struct cpu *cpu = &sched->cpus[event->cpu];

	if (which == SNAP_HOLDS || details & 1)
		sched->cpu_count = MAX(sched->cpu_count, event->cpu + 1U);
	if (which == SNAP_CPU) {
		sched->coverage.cpu_count += !sched->coverage.cpus[event->cpu];
		sched->coverage.cpus[event->cpu] = true;
		cpu->has_idled |= details & 1;
		return;
	}
	cpu->curr = thread_lookup(sched, event->task, event->cpu);
	cpu->since = MIN(event->count, event->time);
	cpu->switched = true;
	cpu->lost = details & HOLDS_LOST;
	cpu->seen_elsewhere = details & HOLDS_EVICTED;
}

static void
handle_since(struct sched *sched, struct thread *thread, const struct event *event, int32_t details)
{
	struct thread_status *status = &thread->status;

	status->since = MIN(event->count, event->time);
	if (!status->seen)
		thread->born = status->since;
	status->cpu = event->cpu;
	status->runqueue = details & SINCE_RUNQUEUE_UNKNOWN ? CPU_NONE : event->cpu;
	status->runqueue_known = details & SINCE_RUNQUEUE_KNOWN;
	sched->snapshot.unwoken = details & SINCE_UNWOKEN;
	status->awaits_waking = details & SINCE_AWAITS_WAKING;
	runqueue_forget(thread);
	status->state = details & SINCE_STATE;
	status->wake = (uint8_t)((details & SINCE_WAKE) >> SINCE_WAKE_SHIFT);
	status->woken = status->since;
	thread->kernel_since = event->time;
	status->seen = !(details & SINCE_UNSEEN);
	status->newborn = details & SINCE_NEWBORN;
	status->dies_at_switch_out = details & SINCE_DOOMED;
	status->exiting = details & SINCE_EXITING;
	if (thread->id == TASK_IDLE && status->state == STATE_DEAD)
		status->state = STATE_OFF;
	else if (thread->id != TASK_IDLE && (details & SINCE_DIED || status->state == STATE_DEAD))
		thread->died = true;
	if (thread->died)
		thread->death = status->since;
}

static void
handle_waker(struct sched *sched, const struct event *event, int32_t details)
{
	struct waker *waker = &sched->snapshot.waker;
	struct thread *thread = thread_lookup(sched, event->task, event->cpu);

	*waker = (struct waker){ .time = event->count,
				 .cpu = event->cpu,
				 .is_interrupt = details & WAKER_IS_INTERRUPT };
	if (waker->is_interrupt)
		waker->interrupt = (struct interrupt){ event->task_name, event->pid,
						       (details & WAKER_KIND) >> WAKER_KIND_SHIFT };
	else if ((waker->thread = thread) && !thread->name)
		thread->name = event->task_name;
	if (sched->pass.needs & NEEDS_WAKER_STACKS && event->type && event->type->ops->stack)
		waker->stack = stacks_intern_event(&sched->stacks, event);
}

/* After the end, the wait follows the sleep that was stated, so that a path can go to the waker. */
static void
handle_woken(struct sched *sched, struct thread *thread, const struct event *event)
{
	struct thread_status *status = &thread->status;

	thread->waker = sched->snapshot.waker;
	if (!sched->snapshot.ended || !thread_is_asleep(thread) ||
	    status->since < sched->coverage.window.end)
		return;
	status->state = STATE_RUNNABLE;
	status->wake = WAKE_DONE;
	status->runqueue = event->cpu;
	thread_emit(sched, thread, MAX(event->count, status->since), event->cpu, 0);
}

static struct thread *
thread_of(struct sched *sched, const struct event *event, enum snapshot_word which, int32_t details)
{
	if (which == SNAP_NAMED || which == SNAP_SUCCEEDED || which == SNAP_PRIORITY ||
	    which == SNAP_CGROUP)
		return thread_lookup(sched, event->task, event->cpu);
	if (details & OF_PREDECESSOR)
		return event->cpu == CPU_NONE ? NULL : sched->cpus[event->cpu].curr;
	return thread_lookup_live(sched, event->task, event->cpu);
}

static void
handle_of_thread(struct sched *sched, const struct event *event, enum snapshot_word which,
		 int32_t details)
{
	struct thread *thread = thread_of(sched, event, which, details);

	if (!thread)
		return;

	struct thread_status *status = &thread->status;

	if (which == SNAP_NAMED && thread->id != TASK_IDLE) {
		thread->name = event->task_name;
		thread->pid = event->pid;
		thread->pid_filter.filtered_out = details & NAMED_FILTERED_OUT;
		if (details & NAMED_IDLE)
			thread_make_idle(sched, thread);
	} else if (which == SNAP_SUCCEEDED && thread->id != TASK_IDLE) {
		thread_next_life(sched, thread);
	} else if (which == SNAP_SINCE) {
		handle_since(sched, thread, event, details);
	} else if (which == SNAP_WAKING) {
		status->woken = MIN(event->count, event->time);
		status->runqueue = event->cpu;
		thread->waker = (struct waker){ .time = status->woken, .cpu = CPU_NONE };
	} else if (which == SNAP_WOKEN) {
		handle_woken(sched, thread, event);
	} else if (which == SNAP_MOVED) {
		runqueue_note_migration(sched, thread,
					(struct migration){ event->count, event->cpu });
	} else if (which == SNAP_PRIORITY) {
		status->prio = status->top_prio = priority_of_number((uint8_t)details - 1);
		thread->status.own_prio = priority_of_number((uint8_t)(details >> OWN_SHIFT) - 1);
	} else if (which == SNAP_CGROUP) {
		cgroups_note_sample(sched, thread, event->task_name, event->count);
	} else if (which == SNAP_THROTTLED) {
		throttling_take_verdict(thread, event->count, event->time);
	} else if (which == SNAP_UNKNOWN) {
		thread_judge_unknown(sched, thread);
	} else if (which == SNAP_ASSUMED && event->cpu != CPU_NONE &&
		   !sched->cpus[event->cpu].switched) {
		cpu_assume_running(sched, event->cpu, thread, MIN(event->count, event->time));
	} else if (which == SNAP_UNTIL && sched->snapshot.ended) {
		/* Only the window's end can keep a later time from being drawn past the trace's. */
		const ticks end = event->time < sched->coverage.window.end
					  ? MIN(event->count, event->time)
					  : event->count;

		if (status->state == STATE_DEAD)
			return;
		thread_emit(sched, thread, MAX(end, status->since), event->cpu,
			    details & 1 ? SPAN_OPEN : 0)
			->ends_with = sched->snapshot.unwoken ? SWITCH_IN : SWITCH_NONE;
		status->since = MAX(end, status->since);
	}
}

/* No later event could have reached a thread that has lost both its id and its CPU. */
static void
handle_excerpt_end(struct sched *sched, ticks now)
{
	for (size_t i = 0; !sched->snapshot.ended && i < sched_thread_count(sched); i++) {
		struct thread *thread = sched_thread(sched, i);

		if (thread->status.seen && !thread->died && thread->succeeded &&
		    thread->status.state != STATE_RUNNING)
			thread_emit(sched, thread, now, thread->status.cpu, SPAN_OPEN);
	}
	sched->snapshot.ended = true;
}

void
handle_snapshot(struct sched *sched, const struct event *event)
{
	const enum snapshot_word which = snapshot_word_of(event);
	const int32_t details = MAX(event->number, 0), cpu = details >> CPU_SHIFT;
	struct event copy = *event;

	copy.cpu = cpu >= 1 && cpu <= MAX_CPUS ? (uint16_t)(cpu - 1) : CPU_NONE;
	if (which == SNAP_NOTHING_KNOWN || event->flags & EVENT_TIMELESS ||
	    (which != SNAP_EXCERPT && which != SNAP_RESUMED && !sched->snapshot.has_statements))
		return;
	if (which == SNAP_EXCERPT)
		handle_excerpt(sched, &copy, details);
	else if (which == SNAP_RESUMED)
		handle_resumed(sched, details);
	else if (which == SNAP_END)
		handle_excerpt_end(sched, copy.time);
	else if (which == SNAP_RECORDED)
		handle_recorded(sched, details);
	else if (which == SNAP_AT)
		sched->snapshot.outside = copy.count;
	else if (which == SNAP_WAKER)
		handle_waker(sched, &copy, details);
	else if (which == SNAP_GAP_BEGIN)
		sched->snapshot.gap_begin = copy.count;
	else if (which == SNAP_GAP_END)
		handle_gap_end(sched, &sched->missing.gaps, copy.count);
	else if (which == SNAP_SUSPENDED)
		handle_gap_end(sched, &sched->suspends, copy.count);
	else if (which == SNAP_STOPPED && copy.cpu != CPU_NONE)
		handle_stopped(sched, copy.cpu, MIN(copy.count, copy.time));
	else if (which == SNAP_UNKNOWN && copy.cpu != CPU_NONE)
		cpu_judge_unknown(sched, copy.cpu);
	else if (which != SNAP_CPU && which != SNAP_HOLDS)
		handle_of_thread(sched, &copy, which, details);
	else if (copy.cpu != CPU_NONE)
		handle_of_cpu(sched, &copy, which, details);
}

ticks
sched_time_of(const struct sched *sched, const struct event *event)
{
	const struct snapshot *snapshot = &sched->snapshot;

	if (!(event->flags & EVENT_OUTSIDE) || !snapshot->has_statements)
		return event->time;
	return snapshot->ended ? MAX(snapshot->outside, event->time)
			       : MIN(snapshot->outside, event->time);
}

static void
handle_outside_call(struct sched *sched, const struct event *event, ticks now)
{
	struct thread *thread = current_thread(sched, event);

	if (thread && event->kind == EVENT_SYSCALL_ENTRY && !sched->snapshot.ended) {
		handle_syscall_entry(sched, event);
		thread->kernel_since = now;
	} else if (thread && event->kind == EVENT_SYSCALL_EXIT && sched->snapshot.ended &&
		   event->time >= thread->syscall.since) {
		thread->kernel_since = MIN(thread->kernel_since, event->time);
		handle_syscall_exit(sched, event);
	}
}

/* The states of threads and CPUs are stated, so only what lies on top of them is taken. */
void
handle_outside(struct sched *sched, const struct event *event)
{
	static const kind_set exits = KIND(EVENT_VECTOR_EXIT) | KIND(EVENT_TIMER_EXIT) |
				      KIND(EVENT_IRQ_EXIT) | KIND(EVENT_SOFTIRQ_EXIT);
	struct event moved = *event;

	moved.time = sched_time_of(sched, event);
	if (KINDS_SYSCALL & KIND(event->kind))
		handle_outside_call(sched, &moved, event->time);
	else if (exits & KIND(event->kind))
		handle_interrupt_exit(sched, &moved);
	else if (KINDS_INTERRUPT & KIND(event->kind) && !sched->snapshot.ended)
		handle_interrupt_entry(sched, &moved);
}
