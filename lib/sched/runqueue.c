/*
 * Which CPU a thread waits for. It is on the run queue of its wake-up's target, or of the CPU that
 * preempted it, and then of each migration's destination. These are rules 5 and 6.
 */
#include "lib/sched/states.h"

/* A wait that is moved more often than this is made unknown, so that memory is bounded. */
#define MAX_MIGRATIONS 65536

void
runqueue_forget(struct thread *thread)
{
	g_clear_pointer(&thread->migrations, g_array_unref);
}

/* A CPU leaves idle well within a millisecond, unless what it queues is throttled or gone. */
static bool
is_passed_over(const struct sched *sched, uint16_t number, struct range queued)
{
	if (number == CPU_NONE)
		return false;

	const struct cpu *cpu = &sched->cpus[number];

	return (cpu->came && cpu->came->idle ? queued.end : cpu->last_idle) >
	       queued.begin + sched->source.millisecond;
}

/* Whether, in a partial trace, the thread may have run where that was not recorded. */
static bool
may_have_run(const struct sched *sched, const struct thread *thread, uint16_t cpu,
	     struct range queued)
{
	const uint16_t runqueue = thread->progress.runqueue;

	/* Any CPU may pull a preempted thread and give it back, and only migrations would show it.
	 */
	if (thread->progress.wake == WAKE_NONE && !sched->facts.has_migrations &&
	    !sched->facts.filtered && range_length(queued) > sched->source.millisecond)
		return true;
	return is_passed_over(sched, runqueue, queued) || is_passed_over(sched, cpu, queued) ||
	       is_unrecorded(sched, runqueue, queued) || is_unrecorded(sched, cpu, queued);
}

G_GNUC_NO_INLINE void
runqueue_check_wait(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now)
{
	const struct thread_progress *progress = &thread->progress;

	if (!thread_is_queued(thread) || thread->idle || !weighs_evidence(sched))
		return;

	const struct range queued = { thread_queued_since(thread), now };
	const bool traces_migrations = sched->counting.has_migrations ||
				       (sched->facts.partial && sched->facts.has_migrations);

	if (progress->runqueue_known && progress->runqueue != cpu && cpu != CPU_NONE &&
	    traces_migrations) {
		missing_note_contradiction(sched, thread, now);
		thread_doubt_aloud(sched, thread);
	} else if (sched->unrecorded && may_have_run(sched, thread, cpu, queued)) {
		thread_doubt_aloud(sched, thread);
	} else if (is_passed_over(sched, progress->runqueue, queued)) {
		sched->found.passed_over = true;
	}
}

/* A waker picks a CPU for its wakee before the wakee is queued anywhere. */
static bool
is_placement(const struct sched *sched, const struct thread *thread, const struct event *event)
{
	return thread->progress.wake == WAKE_BEGUN && !thread->progress.runqueue_known &&
	       event->time - thread->progress.woken <= sched->source.millisecond &&
	       (event->cpu == CPU_NONE ||
		sched->cpus[event->cpu].last_event == thread->progress.woken);
}

void
runqueue_note_migration(struct sched *sched, struct thread *thread, struct migration migration)
{
	if (!thread->migrations)
		thread->migrations = g_array_new(FALSE, FALSE, sizeof(migration));
	g_array_append_val(thread->migrations, migration);
	if (thread->migrations->len == MAX_MIGRATIONS)
		thread_doubt(sched, thread);
}

void
take_migration(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	sched->counting.has_migrations = true;
	/* Old kernels trace a move to the CPU that a thread is on. */
	if (!thread || thread->idle || thread->died || event->target_cpu < 0 ||
	    event->target_cpu == event->orig_cpu)
		return;

	struct thread_progress *progress = &thread->progress;

	if (progress->state == STATE_RUNNING || (progress->runqueue_known && event->orig_cpu >= 0 &&
						 event->orig_cpu != progress->runqueue))
		missing_contradict(sched, thread, event->time);
	if (event->orig_cpu >= 0)
		progress->runqueue = (uint16_t)event->orig_cpu;
	if (!is_placement(sched, thread, event)) {
		if (thread_is_queued(thread) && progress->runqueue != CPU_NONE)
			missing_note_enqueue(sched, progress->runqueue,
					     thread_queued_since(thread));
		runqueue_check_wait(sched, thread, progress->runqueue, event->time);
		if (thread_is_queued(thread))
			runqueue_note_migration(
				sched, thread,
				(struct migration){ event->time, progress->runqueue });
	}
	progress->runqueue = (uint16_t)event->target_cpu;
	progress->runqueue_known = true;
}
