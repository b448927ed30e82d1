/*
 * Android's sched_blocked_reason names the function in which a thread slept uninterruptibly, and
 * that stands for the sleep's stack. It may come as the thread blocks, after the sched_waking, or
 * after the sched_wakeup that has ended the sleep.
 */
#include "lib/sched/model.h"

/* A reason comes within microseconds of its wake-up, and so within far fewer spans than this. */
#define RECENT_SPANS 256

static bool
is_sleep(const struct raw_span *span)
{
	return span->type == STATE_BLOCKED || span->type == STATE_SLEEPING;
}

static void
explain_ended_sleep(struct sched *sched, const struct thread *thread, stack_id caller)
{
	const size_t count = (size_t)(sched->next_span - sched->out.spans);

	for (size_t i = count; i-- > count - MIN(count, RECENT_SPANS);) {
		const struct raw_span *span = &sched->out.spans[i];
		stack_id *stack = &sched->out.details[i].of.stack;

		if (span->thread != thread->index || span->type == SPAN_EVENT ||
		    span->type == STATE_RUNNABLE || span->type == SPAN_QUEUED)
			continue;
		if (is_sleep(span) && !*stack)
			*stack = caller;
		return;
	}
}

void
handle_blocked_reason(struct sched *sched, const struct event *event)
{
	struct thread *thread = idmap_get(&sched->by_id, event->blocked.task);

	if (!(sched->pass.needs & NEEDS_STACKS) || !thread)
		return;

	const stack_id caller = stacks_intern_caller(&sched->stacks, event);

	sched->has_blocked_reasons = true;
	if (thread_is_asleep(thread))
		thread->caller = caller;
	else if (thread_runs_on(thread, event->cpu) &&
		 !(event->flags & (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ)))
		thread->next_caller = caller;
	else
		explain_ended_sleep(sched, thread, caller);
}

static void
emit_copy(struct sched *sched, const struct raw_span *span, const struct span_detail *detail)
{
	*emit(sched, span->type, span->whole, NULL, span->cpu) = *span;
	*last_detail(sched) = *detail;
}

static bool
awaits_reason(const struct sched *sched, const struct raw_span *span,
	      const struct span_detail *detail)
{
	if (!is_sleep(span) || detail->of.stack)
		return false;

	const struct thread_status *status = &sched_thread(sched, span->thread)->status;

	return status->state == STATE_RUNNABLE && status->since == span->whole.end &&
	       span->whole.end >=
		       sched->latest_switch - MIN(sched->latest_switch, sched->pass.millisecond);
}

void
blocked_reason_hold_back(struct sched *sched, struct span_batch *out)
{
	size_t kept = out->count - MIN(out->count, RECENT_SPANS);

	for (size_t i = kept; i < out->count; i++) {
		if (awaits_reason(sched, &out->spans[i], &out->details[i])) {
			emit_copy(sched, &out->spans[i], &out->details[i]);
		} else {
			out->spans[kept] = out->spans[i];
			out->details[kept++] = out->details[i];
		}
	}
	out->count = kept;
}

void
blocked_reason_release(struct sched *sched, const struct span_batch *held, size_t count)
{
	for (size_t i = 0; i < count; i++)
		emit_copy(sched, &held->spans[i], &held->details[i]);
}
