/* The part of a trace that a query is about: its filter, within what the trace holds. */
#pragma once

#include "lib/sched/sched.h"

struct selection {
	struct range window; /* its end may lie beyond the trace's */
	ticks first;	     /* the time of the trace's first event */
	const bool *cpus;    /* MAX_CPUS flags; NULL selects all */
	const bool *threads; /* a flag for each of `thread_count`; NULL selects all */
	size_t thread_count;
};

/* Whether the CPU is selected. CPU_NONE is only if all are. */
static inline bool
selects_cpu(const struct selection *selection, uint16_t cpu)
{
	return !selection->cpus || (cpu != CPU_NONE && selection->cpus[cpu]);
}

/* Whether the thread of this index is selected. NO_THREAD is only if all are. */
static inline bool
selects_thread(const struct selection *selection, uint32_t thread)
{
	return !selection->threads ||
	       (thread < selection->thread_count && selection->threads[thread]);
}

/* Whether something on this CPU overlaps the window or ends at its start. */
static inline bool
selects_place(const struct selection *selection, struct range whole, uint16_t cpu)
{
	return whole.end >= selection->window.begin && whole.begin < selection->window.end &&
	       selects_cpu(selection, cpu);
}

/* Counts the SPAN_QUEUED parts that lie before a wait in its batch. */
static inline uint32_t
count_earlier_queues(const struct span_batch *batch, const struct raw_span *wait)
{
	const struct raw_span *first = wait;

	while (G_UNLIKELY(wait->flags & SPAN_MIGRATED) && first > batch->spans &&
	       first[-1].type == SPAN_QUEUED && first[-1].thread == wait->thread)
		first--;
	return (uint32_t)(wait - first);
}

/* Whether a wait was on a selected CPU's run queue in the window, before it migrated. */
static inline bool
selects_earlier_queue(const struct selection *selection, const struct span_batch *batch,
		      const struct raw_span *wait)
{
	for (const struct raw_span *part = wait - count_earlier_queues(batch, wait); part < wait;
	     part++)
		if (selects_cpu(selection, part->cpu) &&
		    range_length(range_clip(part->whole, selection->window)))
			return true;
	return false;
}

/* Returns the time in which every span is selected; it is empty if CPUs or threads are picked. */
static inline struct range
unclipped_part(const struct selection *selection)
{
	return selection->cpus || selection->threads ? (struct range){ 0 } : selection->window;
}

/* Whether all of `part` lies inside the window, so that it needs no clipping. */
static inline bool
lies_within(struct range part, struct range window)
{
	return G_LIKELY(window.begin <= part.begin) && G_LIKELY(part.begin <= part.end) &&
	       G_LIKELY(part.end < window.end);
}
