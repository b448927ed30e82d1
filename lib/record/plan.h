/* Which counters to keep, from the names that a user gives and libpfm4 knows. */
#pragma once

#include "lib/base/names.h"
#include "lib/record/perf.h"

#define MAX_PLANNED 64
#define EVERY_TURN (-1)

enum counter_source {
	SOURCE_HARDWARE, /* or any other that is not one of these */
	SOURCE_SOFTWARE,
	SOURCE_CLOCK,
	/* These happen in the kernel, where a user may not count, so the trace's events tell. */
	SOURCE_SWITCHES,
	SOURCE_MIGRATIONS,
};

struct planned_counter {
	name_id name, scaled_name; /* "page-faults:u" and "page-faults:u (scaled)" */
	enum counter_source source;
	struct perf_event_attr attr;
	int turn;	  /* the set that it is in, or EVERY_TURN */
	bool is_cpu_time; /* a column of the table, and not in the trace */
};

struct plan {
	struct planned_counter counters[MAX_PLANNED + 1];
	size_t count;
	int turns;
};

/* Adds a set, from a list such as "cycles,page-faults", if each of them can be counted here. */
bool plan_add_set(struct plan *plan, const char *list, GError **err);
void plan_add_cpu_time(struct plan *plan);
/* Whether a thread's counters should be opened the moment that it is born. */
bool plan_is_urgent(const struct plan *plan);

/* Appends a line for each counter that works here. */
bool plan_list(GString *out, GError **err);

static inline bool
plan_is_kernels(const struct plan *plan, size_t index)
{
	return plan->counters[index].source < SOURCE_SWITCHES;
}

static inline bool
plan_takes_turns(const struct plan *plan, size_t index)
{
	return plan->turns > 1 && plan->counters[index].turn != EVERY_TURN;
}
