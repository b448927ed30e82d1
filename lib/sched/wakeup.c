/*
 * sched_waking and sched_wakeup (rule 5). The waker fires the first, and
 * the second follows once the wakee is on a run queue, perhaps on another CPU. A trace may have
 * either or both.
 */
#include "lib/sched/model.h"

static inline void
note_waker(struct sched *sched, struct thread *thread, const struct event *event)
{
	if (sched->pass.needs & NEEDS_WAKERS)
		thread->waker = waker_of(sched, event, thread);
	if (G_UNLIKELY(sched->pass.needs & NEEDS_WAKER_STACKS))
		stacks_note_wakeup(sched, event, thread);
}

/* Whether this is the other half of the wake-up that the thread has had, or a copy of it. */
static bool
is_same_wakeup(const struct sched *sched, const struct thread *thread, const struct event *event)
{
	const struct thread_status *status = &thread->status;
	const bool is_waking = event->kind == EVENT_WAKING;

	if (status->wake == WAKE_BEGUN)
		return !is_waking || event->time == status->woken;
	return event->time - status->since <=
	       (is_waking && status->awaits_waking ? sched->pass.millisecond / 10 : 0);
}

/*
 * Rule 4. A preempted thread may have been about to sleep. Any other that is queued needs no
 * wake-up.
 */
G_GNUC_NO_INLINE static void
wake_queued(struct sched *sched, struct thread *thread, const struct event *event)
{
	struct thread_status *status = &thread->status;

	if (status->wake != WAKE_NONE) {
		if (!is_same_wakeup(sched, thread, event))
			missing_contradict(sched, thread, event->time);
	} else if (is_in_gap(sched, (struct range){ status->since, event->time }) ||
		   (sched->caps.partial && !sched->filtered_by_pid)) {
		thread_mark_unknown(sched, thread); /* it may have run and slept again unrecorded */
	} else if (sched->caps.state_bug >= STATES_SHIFTED) {
		status->state = STATE_SLEEPING; /* such a kernel records I as preemption */
	} else {
		status->woken = event->time;
	}
}

/* Returns the wakee, or NULL if the event changes nothing. */
static inline struct thread *
find_wakee(struct sched *sched, const struct event *event, struct thread *hint)
{
	struct thread *thread = G_UNLIKELY(event->flags & EVENT_NEW_THREAD)
					? thread_begin(sched, event)
					: thread_lookup_hinted(sched, event, hint);

	sched->seen_caps.has_wakeups = true;
	/* Every waker must have an index and a last name once a pass has finished. */
	if (event->wakeup.waker_tgid != PID_NONE || !sched->caps.is_complete)
		current_thread(sched, event);
	if (!thread || thread->idle)
		return NULL;
	thread_describe(sched, thread, event->wakeup.comm, PID_NONE);
	if (G_UNLIKELY(thread->status.state == STATE_RUNNABLE ||
		       (event->kind == EVENT_WAKING && thread->status.wake == WAKE_BEGUN))) {
		wake_queued(sched, thread, event);
		if (thread_is_queued(thread))
			return NULL;
	}
	if (event->wakeup.prio != PRIORITY_UNKNOWN)
		thread->status.prio = event->wakeup.prio;
	if (event->wakeup.target_cpu >= 0)
		thread->status.runqueue = (uint16_t)event->wakeup.target_cpu;
	thread->status.runqueue_known =
		event->wakeup.target_cpu >= 0 && event->kind == EVENT_WAKEUP;
	return thread;
}

__attribute__((flatten)) void
handle_wakeup(struct sched *sched, const struct event *event, struct thread *hint)
{
	struct thread *thread = find_wakee(sched, event, hint);

	if (!thread)
		return;
	if (event->kind == EVENT_WAKING) {
		thread->status.wake =
			thread->status.state == STATE_RUNNING ? WAKE_EARLY : WAKE_BEGUN;
		thread->status.woken = event->time;
		note_waker(sched, thread, event);
		return;
	}
	if (G_UNLIKELY(thread->status.state == STATE_RUNNING)) {
		thread->status.wake = WAKE_NONE; /* it was caught before it slept */
		return;
	}
	/* Until now it was still being made. */
	if (thread->status.newborn)
		thread->status.seen = false;
	/* The waking is in the true waker; the wake-up may be on another CPU. */
	thread->status.awaits_waking = thread->status.wake == WAKE_NONE;
	if (thread->status.awaits_waking)
		note_waker(sched, thread, event);
	if (G_UNLIKELY(thread->migrations))
		runqueue_forget(thread);
	if (event->wakeup.target_cpu >= 0)
		missing_note_enqueue(sched, (uint16_t)event->wakeup.target_cpu, event->time);
	thread_begin_wait(sched, thread, event->time);
	thread->status.enqueued = event->wakeup.target_cpu >= 0;
}
