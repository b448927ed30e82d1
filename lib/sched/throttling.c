/*
 * Waits in which the scheduler passed a thread over (rule 13). Linux traces no throttling, but a
 * CPU proves it by going idle while the thread is queued there, or by choosing a fair thread over
 * a real-time one:
 *
 *	CPU 0    | alpha   | beta  | idle                | gamma  | alpha
 *	alpha    | running | runnable                             | running
 *	                   |<-------- throttled ------->^ sched_cfs_period_timer
 */
#include "lib/sched/snapshot.h"

/* Two CPUs' clocks may differ by this part of a millisecond. */
#define SKEW_DIVISOR 10

/* The latest time that a cgroup is known to be throttled. */
struct throttled_cgroup {
	struct range range;
	const struct thread *waiter; /* while the wait that proves it goes on; else NULL */
};

static inline void
note_slice(struct range *slice, bool begins, ticks now)
{
	const ticks end = MIN(slice->end, now);

	slice->begin = begins ? now : slice->begin;
	slice->end = begins ? TICKS_MAX : end;
}

static bool
is_fair(priority prio)
{
	return prio >= PRIORITY_FAIR && prio != PRIORITY_UNKNOWN;
}

static ticks
last_period_timer(const struct sched *sched)
{
	const struct period_timers *timers = &sched->period_timers;

	return timers->count ? timers->times[(timers->count - 1) % G_N_ELEMENTS(timers->times)] : 0;
}

/* Whether the thread was preempted by the switch that began a slice. */
static bool
left_for(const struct thread *thread, struct range slice)
{
	return thread->status.wake == WAKE_NONE && slice.begin == thread->status.since;
}

/* Returns the last slice in which the thread's run queue passed it over. If none, it ends at 0. */
static struct range
find_passing_over(const struct sched *sched, const struct thread *thread, ticks now)
{
	const struct thread_status *status = &thread->status;

	/* After a sched_waking alone, the waker may not yet have queued it. */
	if (status->runqueue == CPU_NONE || !status->enqueued)
		return (struct range){ 0 };

	const struct cpu *cpu = &sched->cpus[status->runqueue];
	const ticks since = runqueue_since(thread), millisecond = sched->pass.millisecond;
	const bool is_real_time =
		status->prio < PRIORITY_FAIR && thread->boosted < MAX(since, cpu->fair_slice.begin);
	const struct range slice = range_clip(is_real_time ? cpu->fair_slice : cpu->idle_slice,
					      (struct range){ 0, now });
	const bool is_later =
		slice.begin >
		since + (range_length(slice) > millisecond ? 0 : millisecond / SKEW_DIVISOR);

	/* A thread that left runnable and is woken after all may have been on no run queue. */
	if (status->wake == WAKE_NONE && status->woken >= slice.begin)
		return (struct range){ 0 };
	return is_later || left_for(thread, slice) ? slice : (struct range){ 0 };
}

/* Returns that slice if it proves the thread to be throttled. */
static struct range
find_proof(const struct sched *sched, const struct thread *thread, ticks now)
{
	const struct range slice = find_passing_over(sched, thread, now);
	const bool stayed = left_for(thread, slice) || sched->seen_caps.has_migrations ||
			    MAX(sched->pass.declared_cpus, sched->cpu_count) == 1;
	/*
	 * Otherwise it may have been moved away and back. A real-time thread would soon have run.
	 */
	const bool is_borne_out =
		thread->status.prio < PRIORITY_FAIR
			? range_length(slice) > sched->pass.millisecond
			: thread->status.has_quota || last_period_timer(sched) >= slice.begin;

	return stayed || is_borne_out ? slice : (struct range){ 0 };
}

static struct throttled_cgroup *
cgroup_of(struct sched *sched, const struct thread *thread, ticks now)
{
	const name_id path = thread->cgroups && thread->status.prio >= PRIORITY_FAIR
				     ? thread_cgroup_at(thread, now)
				     : 0;

	return path ? idmap_ensure(&sched->throttled_cgroups, path, sizeof(struct throttled_cgroup))
		    : NULL;
}

void
throttling_note_switch(struct sched *sched, uint16_t number, struct thread *prev,
		       const struct thread *next, ticks now)
{
	struct cpu *cpu = &sched->cpus[number];
	const bool idles = next && next->idle;

	note_slice(&cpu->idle_slice, idles, now);
	note_slice(&cpu->fair_slice, idles | (next && is_fair(next->status.prio)), now);
	if (G_LIKELY(!prev || !prev->cgroups) || !idles || prev->status.state != STATE_RUNNABLE)
		return;

	struct throttled_cgroup *cgroup = cgroup_of(sched, prev, now);

	if (cgroup && !(cgroup->waiter && cgroup->waiter->status.state == STATE_RUNNABLE &&
			cgroup->waiter->status.since == cgroup->range.begin))
		*cgroup = (struct throttled_cgroup){ { now, now }, prev };
}

void
throttling_note_timer(struct sched *sched, name_id function, ticks now)
{
	struct period_timers *timers = &sched->period_timers;

	if (sched->pass.needs & NEEDS_THROTTLING && function &&
	    g_str_has_prefix(name_text(function), "sched_cfs_"))
		timers->times[timers->count++ % G_N_ELEMENTS(timers->times)] = now;
}

void
throttling_note_migration(struct sched *sched, struct thread *thread, ticks now)
{
	if (!(sched->pass.needs & NEEDS_THROTTLING) || thread->status.state != STATE_RUNNABLE ||
	    sched->snapshot.caps & CAP_THROTTLING)
		return;

	const struct range proof = find_proof(sched, thread, now);

	if (proof.end)
		thread->passed_over = proof;
}

/* Only a timer gives a cgroup more time, so the throttling ends at one, if those are traced. */
static ticks
end_of_throttling(const struct sched *sched, struct range proof, ticks now)
{
	const struct period_timers *timers = &sched->period_timers;
	ticks next_timer = proof.end;

	for (size_t age = 1; age <= MIN(timers->count, G_N_ELEMENTS(timers->times)); age++) {
		const ticks time =
			timers->times[(timers->count - age) % G_N_ELEMENTS(timers->times)];

		if (time < proof.begin)
			return next_timer;
		/* A timer long before a switch to some other thread was another cgroup's. */
		if (time <= proof.end)
			return proof.end == now || proof.end - time <= sched->pass.millisecond
				       ? time
				       : proof.end;
		next_timer = time <= now ? time : next_timer;
	}
	return timers->count <= G_N_ELEMENTS(timers->times) ? next_timer : proof.end;
}

/* Returns until when the thread's own run queues prove that it was throttled, or 0. */
static ticks
proved_until(const struct sched *sched, const struct thread *thread, ticks now)
{
	struct range proof = find_proof(sched, thread, now);

	if (!proof.end && thread->passed_over.begin >= thread->status.since)
		proof = thread->passed_over;
	if (!proof.end)
		return 0;
	return thread->status.prio < PRIORITY_FAIR ? proof.end
						   : end_of_throttling(sched, proof, now);
}

/* A thread that wakes on an idle CPU while its cgroup is throttled causes no switch to prove it. */
static ticks
throttled_with_cgroup(const struct sched *sched, struct throttled_cgroup *cgroup, struct range wait)
{
	const struct thread *waiter = cgroup->waiter;
	const bool goes_on = waiter && waiter->status.state == STATE_RUNNABLE &&
			     waiter->status.since == cgroup->range.begin;
	const ticks until = goes_on ? proved_until(sched, waiter, wait.end) : cgroup->range.end;

	/* One that soon ran had some of the quota left on its own CPU. */
	return cgroup->range.begin <= wait.begin && range_length(wait) > sched->pass.millisecond
		       ? until
		       : 0;
}

/*
 * A thread whose cgroup is unknown may also wake throttled, with no switch to prove it. If it was
 * throttled before, the period timer marks the end.
 */
static ticks
throttled_to_timer(const struct sched *sched, const struct thread *thread,
		   const struct raw_span *wait)
{
	const ticks last = last_period_timer(sched);
	const struct range idle = sched->cpus[wait->cpu].idle_slice;

	return thread->status.has_quota && idle.begin <= wait->whole.begin && idle.end >= last &&
			       last > wait->whole.begin + sched->pass.millisecond
		       ? last
		       : 0;
}

/* Returns until when the wait was throttled, or else no more than its start. */
static ticks
judge_by_evidence(struct sched *sched, struct thread *thread, struct raw_span *wait)
{
	struct throttled_cgroup *cgroup = cgroup_of(sched, thread, wait->whole.begin);
	ticks until = proved_until(sched, thread, wait->whole.end);

	if (cgroup && until && (!cgroup->waiter || cgroup->waiter == thread))
		*cgroup = (struct throttled_cgroup){ { wait->whole.begin, until }, NULL };
	else if (cgroup && !until && wait->flags & SPAN_WOKEN)
		until = throttled_with_cgroup(sched, cgroup, wait->whole);
	if (until <= wait->whole.begin)
		until = throttled_to_timer(sched, thread, wait);
	/* If it was not throttled, a thread that was passed over was elsewhere. */
	if (until <= wait->whole.begin &&
	    find_passing_over(sched, thread, wait->whole.end).end > wait->whole.begin)
		wait->flags |= SPAN_RUNQUEUE_UNKNOWN;
	return until;
}

/* An excerpt lacks the evidence, and states the verdict just before the wait ends. */
static ticks
judge_as_stated(struct thread *thread, struct raw_span *wait)
{
	const struct range stated = thread->passed_over;

	if (stated.begin > wait->whole.begin && !stated.end)
		wait->flags |= SPAN_RUNQUEUE_UNKNOWN;
	return stated.end;
}

void
throttling_take_verdict(struct thread *thread, ticks until, ticks now)
{
	thread->passed_over = (struct range){ now, until };
	thread->status.has_quota = true; /* so that the wait gets a closer look */
}

G_GNUC_NO_INLINE static void
judge_wait(struct sched *sched, struct thread *thread, struct raw_span *wait)
{
	if (wait->flags & SPAN_RUNQUEUE_UNKNOWN || wait->cpu == CPU_NONE || sched->caps.partial)
		return;

	const ticks until = sched->snapshot.caps & CAP_THROTTLING
				    ? judge_as_stated(thread, wait)
				    : judge_by_evidence(sched, thread, wait);

	if (until > wait->whole.begin) {
		sched->has_throttled = true;
		thread->status.has_quota = wait->prio >= PRIORITY_FAIR;
		wait->flags |= SPAN_THROTTLED;
		last_detail(sched)->throttled_until = MIN(until, wait->whole.end);
	}
	if (sched->verdicts.throttled && wait->flags & (SPAN_THROTTLED | SPAN_RUNQUEUE_UNKNOWN))
		sched->verdicts.throttled(sched->verdicts.self, thread,
					  wait->flags & SPAN_THROTTLED ? until : 0);
}

void
throttling_judge(struct sched *sched, struct thread *thread, struct raw_span *wait)
{
	const struct cpu *cpu = &sched->cpus[wait->cpu % MAX_CPUS];
	const ticks chosen =
		wait->prio < PRIORITY_FAIR ? cpu->fair_slice.begin : cpu->idle_slice.begin;
	const bool may_be = (chosen >= wait->whole.begin) | (thread->migrations != NULL) |
			    thread->status.has_quota | (sched->throttled_cgroups.count > 0);

	/* Hardly any wait needs a closer look. */
	if (G_UNLIKELY(may_be & !thread->idle))
		judge_wait(sched, thread, wait);
}
