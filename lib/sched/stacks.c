/*
 * Whose stack an event gives. perf's is part of a switch or a wake-up. ftrace's are events of their
 * own, which follow on the same CPU: the kernel's frames, and then the user's.
 */
#include "lib/sched/model.h"

/* Gives `stack` the event's frames if it has none, or if they are the user's and it lacks those. */
static void
take_frames(struct sched *sched, const struct event *event, stack_id *stack)
{
	if (!event->type || !event->type->ops->stack)
		return;
	if (!*stack) {
		*stack = stacks_intern_event(&sched->stacks, event);
		return;
	}

	struct frame frames[2 * MAX_FRAMES];
	const size_t had = stacks_frames(&sched->stacks, *stack, frames);
	const size_t count = had + event->type->ops->stack(event, frames + had);

	if (event->kind == EVENT_STACK && count > had && kernel_frame_count(frames, count) == had)
		*stack = stacks_intern(&sched->stacks, frames, MIN(count, MAX_FRAMES));
}

static bool
keeps_own_stack(const struct sched *sched, const struct thread *thread)
{
	return thread && !thread->idle &&
	       (thread_is_asleep(thread) || (thread->status.state == STATE_RUNNABLE &&
					     sched->pass.needs & NEEDS_PREEMPTION_STACKS));
}

G_GNUC_NO_INLINE void
stacks_note_switch(struct sched *sched, const struct event *event)
{
	if (event->cpu != CPU_NONE)
		sched->cpus[event->cpu].wakee = NULL;
	if (keeps_own_stack(sched, sched->last_prev))
		take_frames(sched, event, &sched->last_prev->stack);
}

G_GNUC_NO_INLINE void
stacks_note_wakeup(struct sched *sched, const struct event *event, struct thread *wakee)
{
	take_frames(sched, event, &wakee->waker.stack);
	if (event->cpu == CPU_NONE)
		return;

	struct cpu *cpu = &sched->cpus[event->cpu];

	cpu->wakee = wakee;
	cpu->wakeup_event = cpu->events;
}

/* After a switch, the stack is still in the name of the thread that left. */
void
handle_stack(struct sched *sched, const struct event *event)
{
	if (!(sched->pass.needs & NEEDS_STACKS))
		return;

	struct cpu *cpu = event->cpu == CPU_NONE ? NULL : &sched->cpus[event->cpu];
	struct thread *thread = current_thread(sched, event);

	if (cpu && cpu->wakee && cpu->events == cpu->wakeup_event + 1) {
		cpu->wakeup_event++;
		take_frames(sched, event, &cpu->wakee->waker.stack);
	} else if (keeps_own_stack(sched, thread)) {
		take_frames(sched, event, &thread->stack);
	}
}
