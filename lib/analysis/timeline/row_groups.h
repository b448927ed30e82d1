/* A trace's threads, in the groups that may get a row or a colour. */
#pragma once

#include "lib/analysis/aggregate/groups.h"
#include "lib/analysis/timeline/timeline.h"

struct group_sums {
	/* It matches the group in other traces: its name, and its rank among those of that name. */
	uint64_t key;
	name_id name;
	task_id least_id;
	ticks run_overall;
	/* The rest is of the members that the window lists. */
	unsigned threads;
	const struct thread *busiest;
	uint32_t busiest_subject;
	ticks run, wait, wait_max;
	struct range life;
};

struct row_groups {
	enum row_unit by;
	struct group_sums *all; /* in the order in which they were first seen */
	size_t count;
	uint32_t *of_subject; /* see groups.h; NO_GROUP for an idle thread */
};

/* Returns the grouping of a unit other than UNIT_AUTO. */
enum grouping row_unit_grouping(enum row_unit by);
/* Groups the threads of a query that has had a pass. `by` must not be UNIT_AUTO. */
void row_groups_init(struct row_groups *row_groups, const struct query *query, enum row_unit by);
/* Frees the groups. */
void row_groups_clear(struct row_groups *row_groups);
/* Lists the groups by their run time in the whole trace, and gives them their keys. */
GPtrArray *row_groups_rank(const struct row_groups *row_groups);

/* Breaks ties, whatever order the trace named its threads in. */
static inline int
group_compare_ids(const struct group_sums *a, const struct group_sums *b)
{
	if (a->least_id != b->least_id)
		return a->least_id < b->least_id ? -1 : 1;
	return (a > b) - (a < b);
}

struct row_units {
	enum row_unit overall, in_window;
};

/* Returns the finest units whose few busiest groups have most of the run time. */
struct row_units row_units_choose(const struct query *query);
