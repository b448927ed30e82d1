/* Which part of a trace a command is about, and what the user knows that the trace does not. */
#pragma once

#include "lib/query/interval.h"
#include "lib/trace/event.h"

/* A zeroed filter selects everything. */
struct filter {
	const char *interval_text;
	struct interval interval;
	bool *cpus; /* MAX_CPUS of them */
	/*
	 * For each --thread, a vector of ids and globs. A name may hold a comma, so: whole, then
	 * split.
	 */
	GPtrArray *threads;
	GArray *pids;	    /* of int32_t */
	GPtrArray *cgroups; /* globs */
	GArray *idle;	    /* of task_id */
	uint64_t hz;
	GString *selection; /* the options for CPUs and threads, as they were given */
};

/* Takes -i. This and the next six keep the text, which must outlive the filter. Lists add up. */
bool filter_set_interval(struct filter *filter, const char *text, GError **err);
/* Takes --cpu. */
bool filter_add_cpus(struct filter *filter, const char *text, GError **err);
/* Takes --thread. */
bool filter_add_thread(struct filter *filter, const char *text, GError **err);
/* Takes --pid. */
bool filter_add_pids(struct filter *filter, const char *text, GError **err);
/* Takes --cgroup. */
bool filter_add_cgroup(struct filter *filter, const char *text, GError **err);
/* Takes --idle. */
bool filter_add_idle(struct filter *filter, const char *text, GError **err);
/* Takes --hz. */
bool filter_set_hz(struct filter *filter, const char *text, GError **err);
/* Frees what the filter holds. */
void filter_clear(struct filter *filter);

/* Appends the options that select the same again, each after a space; -i only if asked. */
void filter_append_options(GString *line, const struct filter *filter, bool with_interval);

/* Whether --thread, --pid or --cgroup was given. */
bool filter_picks_threads(const struct filter *filter);
/* Whether one pattern of --thread matches. `name` may be NULL. */
bool pattern_picks(const char *pattern, task_id id, const char *name);
/* Whether --thread and --pid select this thread. */
bool filter_picks(const struct filter *filter, task_id id, const char *name, int32_t pid);
