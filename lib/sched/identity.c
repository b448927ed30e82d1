/* Who a thread is: the events that begin, name and end one (rule 11). */
#include "lib/sched/model.h"

struct thread *
current_thread(struct sched *sched, const struct event *event)
{
	struct thread *thread = (struct thread *)sched_running(sched, event->cpu);

	if (event->task != TASK_NONE && (!thread || thread->id != event->task))
		thread = thread_lookup(sched, event->task, event->cpu);
	if (thread && !thread->died)
		thread_describe(sched, thread, thread->name ? 0 : event->task_name, event->pid);
	return thread;
}

void
handle_fork(struct sched *sched, const struct event *event)
{
	const struct thread *parent = current_thread(sched, event);
	struct thread *child = thread_begin(sched, event);

	if (!child)
		return;

	const bool shares_process = parent && event->flags & EVENT_SAME_PROCESS;

	thread_describe(sched, child, event->fork.child_comm,
			shares_process ? parent->pid : event->fork.child_tgid);
	if (!child->name && parent)
		child->name = parent->name;
	child->parent = parent && !parent->idle && parent != child ? parent : NULL;
	cgroups_note_fork(sched, parent, child, event->time);
}

/* A thread that is not its process's first takes over the first one's id, as a new life. */
static struct thread *
take_over_id(struct sched *sched, const struct event *event)
{
	struct thread *before = thread_lookup(sched, event->exec.old_task, event->cpu);
	struct thread *after = thread_lookup_live(sched, event->task, event->cpu);

	if (!before || !after || sched_running(sched, event->cpu) != before || before->idle ||
	    after->idle)
		return after;
	if (after->status.seen) {
		thread_end(sched, after, event->time);
		after = thread_next_life(sched, after);
	}
	after->name = before->name;
	cgroups_note_fork(sched, before, after, event->time);
	slice_close(sched, before, PREV_DEAD, event->cpu, event->time);
	slice_open(sched, after, event->cpu, event->time);
	return after;
}

void
handle_exec(struct sched *sched, const struct event *event)
{
	struct thread *thread =
		event->exec.old_task != TASK_NONE && event->exec.old_task != event->task
			? take_over_id(sched, event)
			: thread_lookup_live(sched, event->task, event->cpu);

	if (!thread || thread->idle)
		return;
	/* After an exec there is one thread, and its id is its process's. */
	if (event->task <= INT32_MAX)
		thread->pid = (int32_t)event->task;
	thread_describe(sched, thread, event->exec.comm, event->pid);
	if (event->flags & EVENT_OWN_THREADS_ONLY) {
		sched->seen_caps.has_own_exec = true;
		if (!thread_runs_on(thread, event->cpu)) /* when it came is not recorded */
			thread_mark_unknown(sched, thread);
		slice_open(sched, thread, event->cpu, event->time);
	}
}

void
handle_end(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup(sched, event->thread.task, event->cpu);

	if (!thread || thread->idle || thread->died)
		return;

	const bool running = thread->status.state == STATE_RUNNING;

	if (event->kind == EVENT_EXIT) {
		thread_describe(sched, thread, event->thread.comm, PID_NONE);
		thread->status.exiting = true;
		if (event->flags & EVENT_OWN_THREADS_ONLY)
			slice_close(sched, thread, PREV_DEAD,
				    running ? thread->status.cpu : event->cpu, event->time);
	} else if (event->kind == EVENT_GONE || thread->status.exiting) {
		/* A free comes late, and without the exit it may be of an earlier life. */
		if (running)
			thread->status.dies_at_switch_out = true;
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
	sched->idle_count++;
	sched->idled_too_late |= thread->status.seen;
}

void
handle_name(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup(sched, event->thread.task, event->cpu);

	if (event->flags & EVENT_COMMAND_LINE && event->thread.comm)
		idmap_set(&sched->command_lines, (uint64_t)event->thread.tgid,
			  GUINT_TO_POINTER(event->thread.comm));
	if (!thread || thread->id == TASK_IDLE)
		return;
	if (event->flags & EVENT_HINT) {
		thread_describe(sched, thread, thread->name ? 0 : event->thread.comm,
				thread->pid == PID_NONE ? event->thread.tgid : PID_NONE);
		return;
	}
	if (thread->died || thread->status.dies_at_switch_out)
		thread = thread_next_life(sched, thread);
	thread_describe(sched, thread, event->thread.comm, event->thread.tgid);
	if (event->flags & EVENT_IDLE_THREAD)
		thread_make_idle(sched, thread);
}

void
handle_statedump(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup(sched, event->thread.task, event->cpu);

	/* A dump takes time, so whatever events have said meanwhile is newer. */
	if (!thread || thread->idle || thread->status.seen || thread->status.wake != WAKE_NONE ||
	    event->sw.prev_state == PREV_UNKNOWN)
		return;
	thread_describe(sched, thread, thread->name ? 0 : event->thread.comm, PID_NONE);
	thread_end_run(sched, thread, CPU_NONE, event->time);
	thread_switch_out(sched, thread, prev_state_general(event->sw.prev_state), CPU_NONE,
			  event->time);
}
