/*
 * Which CPU a thread waits for. It is on the run queue of its wake-up's target, or of the CPU that
 * preempted it, and then of each migration's destination. This is rule 6.
 */
#include "lib/sched/model.h"

/* A wait that is moved more often than this is made unknown, so that memory is bounded. */
#define MAX_MIGRATIONS 65536
/* This is the default period of a cgroup's quota. */
#define USUAL_PERIOD_MS 100

void
runqueue_forget(struct thread *thread)
{
	g_clear_pointer(&thread->migrations, g_array_unref);
}

ticks
runqueue_since(const struct thread *thread)
{
	const GArray *moves = thread->migrations;

	if (moves)
		return g_array_index(moves, struct migration, moves->len - 1).time;
	return thread->status.wake == WAKE_BEGUN ? thread->status.woken : thread->status.since;
}

G_GNUC_NO_INLINE void
runqueue_emit_parts(struct sched *sched, const struct thread *thread, struct range wait)
{
	ticks since = wait.begin;

	for (size_t i = 0; i < thread->migrations->len; i++) {
		const struct migration move =
			g_array_index(thread->migrations, struct migration, i);

		emit(sched, SPAN_QUEUED, range_clip((struct range){ since, move.time }, wait),
		     thread, move.orig_cpu);
		since = move.time;
	}
}

/* A CPU leaves idle well within a millisecond, unless what it queues is throttled or gone. */
static bool
is_passed_over(const struct sched *sched, uint16_t number, struct range queued)
{
	if (number == CPU_NONE)
		return false;

	const struct cpu *cpu = &sched->cpus[number];

	return (cpu->curr && cpu->curr->idle ? queued.end : cpu->left[true]) >
	       queued.begin + sched->pass.millisecond;
}

/* Whether, in a partial trace, the thread may have run where that was not recorded. */
static bool
may_have_run(const struct sched *sched, const struct thread *thread, uint16_t cpu,
	     struct range queued)
{
	const uint16_t runqueue = thread->status.runqueue;

	/*
	 * Any CPU may pull a preempted thread and give it back, and only migrations would show it.
	 */
	if (thread->status.wake == WAKE_NONE && !sched->caps.has_migrations &&
	    !sched->caps.filtered && range_length(queued) > sched->pass.millisecond)
		return true;
	return is_passed_over(sched, runqueue, queued) || is_passed_over(sched, cpu, queued) ||
	       is_unrecorded(sched, runqueue, queued) || is_unrecorded(sched, cpu, queued);
}

/* Whether a CPU, which has switched, may have begun to record only after this time. */
static bool
may_start_after(const struct sched *sched, uint16_t number, ticks time)
{
	const struct cpu *cpu = &sched->cpus[number];

	return !sched->pass.never_overwritten && time < cpu->first_switch &&
	       (!cpu->first_seen || time < cpu->first_seen);
}

G_GNUC_NO_INLINE void
runqueue_check_wait(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	const struct thread_status *status = &thread->status;

	if (!thread_is_queued(thread) || thread->idle || !judges_evidence(sched))
		return;

	const struct range queued = { runqueue_since(thread), now };
	const bool traces_migrations = sched->seen_caps.has_migrations ||
				       (sched->caps.partial && sched->caps.has_migrations);

	if (status->runqueue_known && status->runqueue != cpu && cpu != CPU_NONE &&
	    traces_migrations) {
		missing_note_contradiction(sched, thread, now);
		thread_judge_unknown(sched, thread);
	} else if (sched->unrecorded && may_have_run(sched, thread, cpu, queued)) {
		thread_judge_unknown(sched, thread);
	} else if (is_passed_over(sched, status->runqueue, queued)) {
		sched->missing.passed_over = true;
		if (may_start_after(sched, status->runqueue, queued.begin))
			thread_judge_unknown(sched, thread);
	}
}

/* A CPU that seemed to idle past a queued thread has lost events, if it then lacks a wake-up. */
G_GNUC_NO_INLINE void
runqueue_check_idle(struct sched *sched, struct thread *thread, uint16_t number, ticks now)
{
	const struct cpu *cpu = &sched->cpus[number];

	if (judges_evidence(sched) && !thread->idle && thread->status.runqueue == number &&
	    cpu->curr && !cpu->curr->idle && cpu->came_unwoken >= cpu->left[true] &&
	    is_passed_over(sched, number, (struct range){ runqueue_since(thread), now }))
		thread_judge_unknown(sched, thread);
}

/* Whether a CPU has no switch, and began to record only after this time. */
static bool
never_switches_and_starts_after(const struct sched *sched, uint16_t number, ticks time)
{
	return number != CPU_NONE && !sched->pass.never_overwritten &&
	       !sched->cpus[number].switched &&
	       sched->cpus[number].first_seen > time + sched->pass.millisecond;
}

void
runqueue_check_open_wait(struct sched *sched, struct thread *thread, ticks until)
{
	const uint16_t number = thread->status.runqueue;
	const ticks since = runqueue_since(thread);
	/* A throttled thread would have run again by then, so it has run unrecorded. */
	const struct range overdue = { since + USUAL_PERIOD_MS * sched->pass.millisecond, until };

	runqueue_check_wait(sched, thread, number, until);
	if (judges_evidence(sched) && thread_is_queued(thread) &&
	    (never_switches_and_starts_after(sched, number, since) ||
	     ((thread->status.wake == WAKE_DONE || thread->migrations) &&
	      is_passed_over(sched, number, overdue))))
		thread_judge_unknown(sched, thread);
}

/* Only a second pass knows that a CPU records nothing more. */
void
runqueue_check_departure(struct sched *sched, struct thread *thread, ticks now)
{
	const uint16_t number = thread->status.runqueue;
	const ticks silent_from =
		sched->any_silent_from ? sched->any_silent_from : sched->silent_from[number];

	sched->cpus[number].waiter_left = now;
	if (G_UNLIKELY(silent_from) && now > silent_from + sched->pass.millisecond &&
	    (sched->silent_from[number] || now > runqueue_since(thread) + sched->pass.millisecond))
		thread_judge_unknown(sched, thread);
}

/* A waker picks a CPU for its wakee before the wakee is queued anywhere. */
static bool
is_placement(const struct sched *sched, const struct thread *thread, const struct event *event)
{
	return thread->status.wake == WAKE_BEGUN && !thread->status.runqueue_known &&
	       event->time - thread->status.woken <= sched->pass.millisecond &&
	       (event->cpu == CPU_NONE ||
		sched->cpus[event->cpu].last_event == thread->status.woken);
}

void
runqueue_note_migration(struct sched *sched, struct thread *thread, struct migration migration)
{
	if (!thread->migrations)
		thread->migrations = g_array_new(FALSE, FALSE, sizeof(migration));
	g_array_append_val(thread->migrations, migration);
	if (thread->migrations->len == MAX_MIGRATIONS)
		thread_mark_unknown(sched, thread);
}

void
handle_migration(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup(sched, event->migrate.task, event->cpu);

	sched->seen_caps.has_migrations = true;
	/* Old kernels trace a move to the CPU that a thread is on. */
	if (!thread || thread->idle || thread->died || event->migrate.dest_cpu < 0 ||
	    event->migrate.dest_cpu == event->migrate.orig_cpu)
		return;

	struct thread_status *status = &thread->status;

	if (status->state == STATE_RUNNING ||
	    (status->runqueue_known && event->migrate.orig_cpu >= 0 &&
	     event->migrate.orig_cpu != status->runqueue))
		missing_contradict(sched, thread, event->time);
	if (event->migrate.orig_cpu >= 0)
		status->runqueue = (uint16_t)event->migrate.orig_cpu;
	if (!is_placement(sched, thread, event)) {
		if (thread_is_queued(thread) && status->runqueue != CPU_NONE)
			missing_note_enqueue(sched, status->runqueue, runqueue_since(thread));
		runqueue_check_wait(sched, thread, status->runqueue, event->time);
		if (thread_is_queued(thread) && status->runqueue != CPU_NONE)
			runqueue_check_departure(sched, thread, event->time);
		throttling_note_migration(sched, thread, event->time);
		if (thread_is_queued(thread)) {
			missing_note_enqueue(sched, (uint16_t)event->migrate.dest_cpu, event->time);
			runqueue_note_migration(
				sched, thread, (struct migration){ event->time, status->runqueue });
		}
	}
	status->runqueue = (uint16_t)event->migrate.dest_cpu;
	status->runqueue_known = true;
}
