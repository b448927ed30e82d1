/* Lists the counters to record, from the names that a user gives and libpfm4 knows. */
#pragma once

#include "lib/base/names.h"
#include "lib/record/machine.h"
#include "lib/record/perf.h"

#define MAX_COUNTERS 64
#define EVERY_SET (-1)

enum counter_source {
	SOURCE_HARDWARE, /* or any other that is not one of these */
	SOURCE_SOFTWARE,
	SOURCE_CLOCK,
	/*
	 * These happen in the kernel, where a user may not count, so they are counted from events.
	 */
	SOURCE_SWITCHES,
	SOURCE_MIGRATIONS,
};

struct counter_spec {
	name_id name, scaled_name; /* "page-faults:u" and "page-faults:u (scaled)" */
	enum counter_source source;
	struct perf_event_attr attr;
	/*
	 * On a hybrid CPU it is opened once for each kind of core, with each of these for its
	 * config.
	 */
	uint64_t configs[MAX_CORE_PMUS];
	size_t config_count; /* 0 elsewhere */
	int set;	     /* its multiplexed set, or EVERY_SET */
	bool is_cpu_time;    /* a column of the table, and not in the trace */
};

struct counter_list {
	struct counter_spec counters[MAX_COUNTERS + 1];
	size_t count;
	int sets;
};

/* Adds a set, from a list such as "cycles,page-faults", if each of them can be counted here. */
bool counter_list_add_set(struct counter_list *list, const char *text, GError **err);
/* Puts task-clock first in the list, for the table's cpu_time column. */
void counter_list_add_cpu_time(struct counter_list *list);
/* Tells whether a thread's counters must be opened as soon as it is forked. */
bool counter_list_opens_at_fork(const struct counter_list *list);

/* Appends a line for each counter that works here. */
bool counter_list_available(GString *out, GError **err);

/* Tells whether the kernel keeps a counter, rather than the recorder. */
static inline bool
counter_is_in_kernel(const struct counter_list *list, size_t index)
{
	return list->counters[index].source < SOURCE_SWITCHES;
}

/* Tells whether a counter counts only while its set is active. */
static inline bool
counter_is_multiplexed(const struct counter_list *list, size_t index)
{
	return list->sets > 1 && list->counters[index].set != EVERY_SET;
}
