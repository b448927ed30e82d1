/* What the first pass has learnt of cgroups. Each thread's own memberships are in sched.h. */
#pragma once

#include "lib/sched/sched.h"

/*
 * A thread that moved is one member of each cgroup that it was in. If any did, each cgroup also has
 * a common member, for sums that need not be kept by thread. That has no totals.
 */
struct cgroup_member {
	const struct thread *thread;
	name_id path;	 /* 0 for the time when that is unknown */
	uint32_t common; /* the common member of that cgroup */
};

/* It does not change after the first pass, so it may be read beside the model. */
struct cgroups {
	bool any;	    /* the cgroup of some thread is known */
	bool sampled;	    /* and not only from moves */
	int32_t root;	    /* the hierarchy that is followed */
	size_t hierarchies; /* that threads moved in */
	bool cut;	    /* there were too many moves, and the last ones left threads unknown */
	struct cgroup_member *members;
	uint32_t member_count;
	uint32_t common_count; /* they come first, and the very first is for the unknown cgroup */
	/* By a thread's index: its memberships if it moved, else NULL. */
	const struct memberships **moves;
	size_t thread_count;
};

/* Returns what is known of cgroups. */
const struct cgroups *sched_cgroups(const struct sched *sched);

/* Returns the memberships of the thread of this index if it moved, and otherwise NULL. */
static inline const struct memberships *
cgroups_moves(const struct cgroups *cgroups, uint32_t thread)
{
	return thread < cgroups->thread_count ? cgroups->moves[thread] : NULL;
}

/* Returns one of a thread's memberships. The first has held since time 0. */
static inline const struct membership *
membership_at(const struct memberships *memberships, size_t index)
{
	return &memberships->all[index];
}

/* Returns the time for which one holds. */
static inline struct range
membership_range(const struct memberships *memberships, size_t index)
{
	return (struct range){ membership_at(memberships, index)->since,
			       index + 1 < memberships->len
				       ? membership_at(memberships, index + 1)->since
				       : TICKS_MAX };
}

/* Returns the index of the membership that holds at some time. */
size_t membership_find(const struct memberships *memberships, ticks time);

/* Returns the common member of the cgroup that a thread is in at some time, given any members. */
static inline uint32_t
cgroups_common_member(const struct cgroups *cgroups, const struct thread *thread, ticks time)
{
	const struct memberships *all = thread->cgroups;

	return all ? cgroups->members[membership_at(all, membership_find(all, time))->member].common
		   : 0;
}
