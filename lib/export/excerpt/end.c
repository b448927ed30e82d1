/* What is open at an excerpt's end. It is written once later events have shown what it was. */
#include "lib/export/excerpt/parts.h"

void
excerpt_end(struct excerpt *excerpt)
{
	if (excerpt->stage == BEFORE)
		excerpt_begin(excerpt);
	if (excerpt->stage == AFTER)
		return;
	sched_flush(excerpt->sched);
	excerpt->stage = AFTER;
	excerpt->now = MIN(excerpt->selection->window.end, excerpt->extent.end);
	excerpt_snapshot(excerpt, SNAP_END, NULL, CPU_NONE, TICKS_MAX, 0);
	for (size_t i = 0; i < excerpt->entry_count; i++) {
		const struct thread *thread = sched_thread(excerpt->sched, i);
		struct thread_entry *entry = &excerpt->entries[i];

		entry->succeeded = thread->succeeded;
		entry->existed =
			is_living(thread) &&
			(thread->idle || thread == idmap_get(&excerpt->sched->by_id, thread->id)) &&
			(!thread->forked || thread->status.seen);
		entry->stack = thread->stack ? thread->stack : thread->caller;
		entry->ran = thread->status.state == STATE_RUNNING;
		if (entry->named && !entry->succeeded && entry->written_name != entry->last_name)
			excerpt_snapshot_name(excerpt, thread, entry->last_name);
		if (entry->named && !entry->succeeded &&
		    entry->last_prio != thread_own_priority(thread))
			excerpt_snapshot_priority(excerpt, thread, entry->last_prio);
	}
}

static void
write_open_span(const struct excerpt *excerpt, const struct span *span)
{
	if (!keeps(excerpt, span->thread))
		return;

	struct thread_entry *entry = &excerpt->entries[span->thread->index];
	const int32_t whose = entry->succeeded ? OF_PREDECESSOR : 0;
	const enum switch_part ends_with = span->raw->ends_with;
	const bool unwoken = ends_with == SWITCH_IN || ends_with == SWITCH_IN_MIGRATED;

	if (entry->succeeded && !entry->ran)
		return;
	excerpt_snapshot(
		excerpt, SNAP_SINCE, span->thread, span->cpu, span->whole.begin,
		whose | span->type | (unwoken ? SINCE_UNWOKEN : 0) |
			(span->flags & SPAN_WOKEN ? WAKE_DONE << SINCE_WAKE_SHIFT : 0) |
			(span->flags & SPAN_RUNQUEUE_UNKNOWN ? SINCE_RUNQUEUE_UNKNOWN : 0));
	if (TYPES_ASLEEP & TYPE(span->type)) {
		entry->sleeps_until = span->whole.end;
		if (span->detail->of.stack != entry->stack)
			excerpt_write_stack(excerpt, span->thread, span->detail->of.stack);
	}
	for (size_t i = 0; i < span->earlier_queues; i++)
		excerpt_snapshot(excerpt, SNAP_MOVED, span->thread, span_queued(span, i).cpu,
				 span_queued(span, i).range.end, whose);
	if (span->flags & SPAN_THROTTLED)
		excerpt_snapshot(excerpt, SNAP_THROTTLED, span->thread, span->cpu,
				 span->detail->throttled_until, whose);
	excerpt_snapshot(excerpt, SNAP_UNTIL, span->thread, span->cpu, span->whole.end,
			 whose | (span->flags & SPAN_OPEN ? 1 : 0));
}

static void
write_unknown_slice(const struct excerpt *excerpt, const struct span *slice)
{
	if (!keeps_on(excerpt, slice->thread, slice->cpu) ||
	    range_length(suspended_part(excerpt->sched, slice->whole)) ==
		    range_length(slice->whole))
		return;
	if (slice->flags & SPAN_AFTER_STOP)
		excerpt_snapshot(excerpt, SNAP_STOPPED, NULL, slice->cpu, slice->whole.begin, 0);
	else
		excerpt_write_loss(excerpt, slice->cpu);
}

/*
 * Ends an interrupt or an idle state at the window's end. One that the source never ends does not
 * come here, so neither the source nor the excerpt counts it.
 */
static void
write_end_on_cpu(const struct excerpt *excerpt, const struct span *span)
{
	if (span->whole.end < excerpt->now)
		return;
	if (span->type == SPAN_IDLE_STATE) {
		excerpt_write_power(excerpt, EVENT_CPU_IDLE, span->cpu, -1);
		return;
	}

	const struct interrupt interrupt = span->detail->of.interrupt;
	struct event event = interrupt_event(interrupt, true, excerpt->now, span->cpu);

	/* This tells a hard timer from one that the soft interrupt beneath it runs. */
	if (interrupt.kind == INTERRUPT_TIMER && !(span->flags & SPAN_NESTED))
		event.flags = EVENT_IN_HARDIRQ;
	put(excerpt, &event);
}

void
excerpt_take_span(void *self, const struct span *span)
{
	const struct excerpt *excerpt = self;

	if (span->type == SPAN_NO_DATA)
		write_unknown_slice(excerpt, span);
	else if ((TYPES_OF_INTERRUPTS | TYPE(SPAN_IDLE_STATE)) & TYPE(span->type))
		write_end_on_cpu(excerpt, span);
	else if (span->type != SPAN_SYSCALL)
		write_open_span(excerpt, span);
	else if (keeps(excerpt, span->thread) && !excerpt->entries[span->thread->index].succeeded)
		outside_write_return(excerpt, span);
}

/* A path through a sleep that the end cuts goes to its waker, which the wait after it tells. */
static void
write_later_wait(const struct excerpt *excerpt, const struct raw_span *wait,
		 const struct waker *waker)
{
	if (wait->thread >= excerpt->entry_count ||
	    wait->whole.begin < excerpt->selection->window.end ||
	    wait->whole.begin != excerpt->entries[wait->thread].sleeps_until)
		return;
	excerpt_snapshot_waker(excerpt, waker,
			       waker->thread && waker->thread->index < excerpt->entry_count &&
				       excerpt->entries[waker->thread->index].existed);
	excerpt_snapshot(excerpt, SNAP_WOKEN, sched_thread(excerpt->sched, wait->thread), wait->cpu,
			 wait->whole.end, 0);
}

void
excerpt_take_spans(void *self, const struct observer *observer, const struct span_batch *batch)
{
	const struct excerpt *excerpt = self;

	for (size_t i = 0; excerpt->stage == AFTER && i < batch->count; i++) {
		const struct raw_span *span = &batch->spans[i];

		if (span->type == STATE_RUNNABLE && span->flags & SPAN_WOKEN)
			write_later_wait(excerpt, span, &batch->details[i].of.waker);
		if (span->type != SPAN_EVENT)
			observe_one(observer, excerpt->pass.query, batch, i);
	}
}
