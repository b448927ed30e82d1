/*
 * The sums that every pass keeps for each thread and CPU, within the selection. Durations are
 * clipped to the window, and a wait or a switch is counted where it ends.
 */
#pragma once

#include "lib/query/selection.h"

struct thread_totals {
	ticks time[LIVE_STATES]; /* STATE_RUNNABLE has finished waits only */
	ticks unwoken; /* the time off that ended with no wake-up, and so may hide a wait */
	uint64_t waits;
	ticks wait_max; /* at its full length */
	uint64_t switches[SWITCH_PARTS];
	ticks open_wait;       /* the one that never ended */
	ticks unfinished_wait; /* the longest that does not end in the selection, in full */
	ticks suspended;       /* the part of the unknown time when the machine was suspended */
};

enum cpu_time {
	CPU_BUSY,
	CPU_IDLE,
	CPU_UNKNOWN,
	CPU_INTERRUPTED, /* lies on top of the others; 0 unless the pass takes interrupts */
	CPU_TIMES
};

struct cpu_totals {
	ticks time[CPU_TIMES];
	ticks unselected; /* the part of the busy time that was not the selected threads' */
	uint64_t switches;
};

/* Each marker of a loss counts once. */
struct losses {
	uint64_t markers, uncounted_markers;
	uint64_t events; /* at least: a marker without a count adds 1 */
};

/* A zeroed struct is empty. */
struct totals {
	struct thread_totals *threads; /* by index plus 1; the first is for NO_THREAD */
	size_t capacity;
	struct cpu_totals *cpus; /* the one after MAX_CPUS others is for CPU_NONE */
	struct losses losses;
	struct moved_totals *moved; /* may be NULL */
};

/* The sums of the threads that moved between cgroups, for the members of lib/sched/cgroups.h. */
struct moved_totals {
	struct totals part; /* of the span in hand */
	/* By common member. Sums for each thread in each cgroup would take too much memory. */
	struct cgroup_totals {
		struct thread_totals sum;
		uint32_t first_active; /* of its other members; 0 if none is */
	} * of_cgroup;
	struct member_activity {
		bool any, has_unfinished_wait;
		bool any_unselected; /* as `any`, though --thread or --cgroup leaves it out */
	} * of_member;
};

/* Makes room for the totals of so many threads, and returns them. */
struct totals *totals_reserve(struct totals *totals, size_t threads);
/* Adds the selected spans of a batch. There must be room for their threads. */
void totals_add(struct totals *totals, const struct selection *selection,
		const struct span_batch *batch);
/* Frees the totals, and leaves them empty. */
void totals_clear(struct totals *totals);

/* Adds one thread's totals to a sum. */
void thread_totals_add(struct thread_totals *sum, const struct thread_totals *part);
/* Whether the thread did anything that the selection shows. */
bool thread_was_active(const struct thread_totals *totals);

/* Returns the thread's time in any state but unknown. */
static inline ticks
thread_known_time(const struct thread_totals *totals)
{
	ticks known = totals->open_wait;

	for (size_t state = STATE_RUNNING; state < LIVE_STATES; state++)
		known += totals->time[state];
	return known;
}

/* Returns the time that is unknown for want of events. */
static inline ticks
thread_missing_time(const struct thread_totals *totals)
{
	return totals->time[STATE_UNKNOWN] - totals->suspended;
}

/* Returns the busy time that was the selected threads'. */
static inline ticks
cpu_selected_time(const struct cpu_totals *totals)
{
	return totals->time[CPU_BUSY] - totals->unselected;
}
