/* Who a thread is: the events that begin, name and end one. */
#include "lib/sched/states.h"

struct thread *
context_of(struct sched *sched, const struct event *event)
{
	struct thread *thread = (struct thread *)sched_running(sched, event->cpu);

	if (event->task != TASK_NONE && (!thread || thread->id != event->task))
		thread = lives_find(sched, event->task, event->cpu);
	if (thread && !thread->died)
		thread_describe(sched, thread, thread->name ? 0 : event->task_name, event->pid);
	return thread;
}

void
take_fork(struct sched *sched, const struct event *event)
{
	const struct thread *parent = context_of(sched, event);
	struct thread *child = thread_begin(sched, event);

	if (!child)
		return;

	const bool shares_process = parent && event->flags & EVENT_SAME_PROCESS;

	thread_describe(sched, child, event->other_name,
			shares_process ? parent->pid : event->other_pid);
	if (!child->name && parent)
		child->name = parent->name;
}

/* A thread that is not its process's first takes over the first one's id, as a new life. */
static struct thread *
take_over_id(struct sched *sched, const struct event *event)
{
	struct thread *before = lives_find(sched, event->other, event->cpu);
	struct thread *after = lives_actor(sched, event->task, event->cpu);

	if (!before || !after || sched_running(sched, event->cpu) != before || before->idle ||
	    after->idle)
		return after;
	if (after->progress.seen) {
		thread_end(sched, after, event->time);
		after = lives_next(sched, after);
	}
	after->name = before->name;
	slice_close(sched, before, PREV_DEAD, event->cpu, event->time);
	slice_open(sched, after, event->cpu, event->time);
	return after;
}

void
take_exec(struct sched *sched, const struct event *event)
{
	struct thread *thread = event->other != TASK_NONE && event->other != event->task
					? take_over_id(sched, event)
					: lives_actor(sched, event->task, event->cpu);

	if (!thread || thread->idle)
		return;
	/* After an exec there is one thread, and its id is its process's. */
	if (event->task <= INT32_MAX)
		thread->pid = (int32_t)event->task;
	thread_describe(sched, thread, event->other_name, event->pid);
	if (event->flags & EVENT_OWN_THREADS_ONLY) {
		sched->counting.has_own_exec = true;
		if (!thread_runs_on(thread, event->cpu)) /* when it came is not recorded */
			thread_doubt(sched, thread);
		slice_open(sched, thread, event->cpu, event->time);
	}
}

void
take_end(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	if (!thread || thread->idle || thread->died)
		return;

	const bool running = thread->progress.state == STATE_RUNNING;

	if (event->kind == EVENT_EXIT) {
		thread_describe(sched, thread, event->other_name, PID_NONE);
		thread->progress.exiting = true;
		if (event->flags & EVENT_OWN_THREADS_ONLY)
			slice_close(sched, thread, PREV_DEAD,
				    running ? thread->progress.cpu : event->cpu, event->time);
	} else if (event->kind == EVENT_GONE || thread->progress.exiting) {
		/* A free comes late, and without the exit it may be of an earlier life. */
		if (running)
			thread->progress.doomed = true;
		else
			thread_end(sched, thread, event->time);
	}
}

void
thread_make_idle(struct sched *sched, struct thread *thread)
{
	if (thread->idle)
		return;
	thread->idle = true;
	thread->heard = 0;
	sched->idle_count++;
	sched->idled_too_late |= thread->progress.seen;
}

void
take_name(struct sched *sched, const struct event *event)
{
	struct thread *thread = lives_find(sched, event->other, event->cpu);

	if (!thread || thread->id == TASK_IDLE)
		return;
	if (event->flags & EVENT_HINT) {
		thread_describe(sched, thread, thread->name ? 0 : event->other_name,
				thread->pid == PID_NONE ? event->other_pid : PID_NONE);
		return;
	}
	if (thread->died || thread->progress.doomed)
		thread = lives_next(sched, thread);
	thread_describe(sched, thread, event->other_name, event->other_pid);
	if (event->flags & EVENT_IDLE_THREAD)
		thread_make_idle(sched, thread);
}
