/*
 * When a later pass may stop. What touches the window is known once it has ended, or once it is
 * seen to be the very span or slice that the first pass found to last to the trace's end.
 */
#include "lib/sched/model.h"

void
settled_remember(struct sched *sched)
{
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		struct thread *thread = sched_thread(sched, i);
		const struct thread_progress *progress = &thread->progress;
		/* Where a wait is queued, and a waking, can change without a new span. */
		const bool plain =
			progress->state != STATE_RUNNABLE && progress->wake != WAKE_BEGUN;

		thread->final_since = plain ? progress->since : TICKS_MAX;
		thread->final_state = progress->state;
	}
	for (size_t i = 0; i < sched->cpu_count; i++) {
		const struct cpu *cpu = &sched->cpus[i];

		sched->final_switches[i] = cpu->lost || cpu->evicted || sched->stopped_cpus[i]
						   ? TICKS_MAX
						   : cpu->since;
	}
	sched->final_cpu_count = sched->cpu_count;
}

static bool
thread_is_settled(const struct thread *thread, ticks end)
{
	const struct thread_progress *progress = &thread->progress;

	if (progress->wake == WAKE_BEGUN && progress->woken < end)
		return false;
	if (!progress->seen || thread->died || thread->idle || progress->since >= end)
		return true;
	return progress->since == thread->final_since && progress->state == thread->final_state &&
	       !(progress->state == STATE_RUNNING && thread->syscall.active);
}

static bool
cpu_is_settled(const struct cpu *cpu, ticks final_switch, ticks end)
{
	return cpu->since >= end || (cpu->since == final_switch && !cpu->depth);
}

bool
sched_stop_if_settled(struct sched *sched, ticks now)
{
	const ticks end = sched->window.end;

	if (!sched->informed || !sched->observer.stops_early || sched->stated.is_excerpt ||
	    sched->facts.partial || sched->preempted_softirqs ||
	    (!sched->syscalls.known &&
	     sched_kinds(&sched->observer) & KINDS_SYSCALL & sched->facts.kinds) ||
	    now < end)
		return false;
	for (size_t i = 0; i < sched->final_cpu_count; i++)
		if (!cpu_is_settled(&sched->cpus[i], sched->final_switches[i], end))
			return false;
	/* Past the window a thread stays settled, so each is passed only once. */
	for (; sched->settled_threads < sched_thread_count(sched); sched->settled_threads++)
		if (!thread_is_settled(sched_thread(sched, sched->settled_threads), end))
			return false;
	return sched->stopped_early = true;
}
