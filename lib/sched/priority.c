/* Priority inheritance. Every other priority comes with a switch or a wake-up. */
#include "lib/sched/model.h"

void
handle_priority(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup(sched, event->priority.task, event->cpu);
	const priority before = event->priority.old_prio, after = event->priority.new_prio;

	if (!thread || thread->died)
		return;
	if (thread->status.own_prio == PRIORITY_UNKNOWN)
		thread->status.own_prio = before;
	if (after >= thread->status.own_prio)
		thread->status.own_prio = PRIORITY_UNKNOWN;
	if (after < before)
		thread->boosted = event->time;
	thread->status.prio = thread->status.top_prio = after;
}
