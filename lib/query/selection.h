/* The part of a trace that a query is about: its filter, within what the trace holds. */
#pragma once

#include "lib/sched/cgroups.h"

struct selection {
	struct range window; /* its end may lie beyond the trace's */
	ticks first;	     /* the time of the trace's first event */
	const bool *cpus;    /* MAX_CPUS flags; NULL selects all */
	const bool *threads; /* a flag for each of `thread_count`; NULL selects all */
	size_t thread_count;
	/* It is NULL unless some thread moved between cgroups, and the query depends on that. */
	const struct cgroups *cgroups;
	const bool *members; /* a flag for each of its members, if --cgroup picks `threads` */
	bool sums_members;   /* each member has totals of its own */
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

/* Returns the memberships of the thread of this index, if it moved and that matters; else NULL. */
static inline const struct memberships *
selection_moves(const struct selection *selection, uint32_t thread)
{
	return G_UNLIKELY(selection->cgroups) ? cgroups_moves(selection->cgroups, thread) : NULL;
}

/* Whether --cgroup selects a member's time, if its thread is selected. */
static inline bool
selects_member(const struct selection *selection, uint32_t member)
{
	return !selection->threads || !selection->members || selection->members[member];
}

/* Whether the thread of this index is selected, and is in a selected cgroup at this time. */
static inline bool
selects_thread_at(const struct selection *selection, uint32_t thread, ticks time)
{
	const struct memberships *moves = selection_moves(selection, thread);

	return selects_thread(selection, thread) &&
	       (!moves ||
		selects_member(selection,
			       membership_at(moves, membership_find(moves, time))->member));
}

/*
 * A span of a thread that moved is cut into parts, each of which is a window of its own: time is
 * clipped to it, and the span counts in the part where it ends.
 */
struct span_parts {
	const struct selection *whole;
	const struct memberships *moves;
	size_t next, last;
	bool at_every_move; /* and not only where the thread enters or leaves the selection */
	/* These describe the part in hand. */
	struct selection selection;
	uint32_t member;
	bool selected; /* by --cgroup */
};

/* Returns an iterator that stands before the first part of a span of a thread that moved. */
struct span_parts span_parts_start(const struct selection *selection, const struct raw_span *span,
				   bool at_every_move);
/* Moves to the next part that is in the window. Returns false at the end. */
bool span_parts_next(struct span_parts *parts);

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
