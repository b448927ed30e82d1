/*
 * An analysis makes one table of `stats`. It has three parts: begin(), an observer of the pass, and
 * finish(). It never runs a pass itself, so any number of them can share one. A new analysis is one
 * file, and a line each in `analyses` and in the declarations below.
 */
#pragma once

#include "lib/analysis/aggregate/agg_map.h"
#include "lib/analysis/aggregate/binning.h"
#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/sections/request.h"
#include "lib/analysis/table/view.h"
#include "lib/analysis/threads/syscall_names.h"

enum plot_kind {
	PLOT_VALUES, /* against time */
	PLOT_HISTOGRAM,
	PLOT_HEAT_MAP,
	PLOT_KINDS
};

/* Which plots an analysis's points make, and the words for them. */
struct plot_names {
	unsigned kinds; /* a bit for each */
	const char *value, *one, *many;
	const char *title; /* unless an operand names what is plotted */
};

struct rules;

/* What the user asked, beyond the query's filter. */
struct analysis_options {
	const char *const *operands;
	enum grouping by;  /* one that the analysis allows */
	bool in_report;	   /* so no note may suggest an option of `stats` */
	bool compares;	   /* two traces, in which ids differ */
	bool keeps_points; /* for plots */
	unsigned top;	   /* as in a view, for a table that cannot have every row */
	bool has_limits;   /* from --fail-if, so a wait that outlasts the window counts too */
	/* Each of these may be NULL or 0. */
	const struct view_request *view;  /* rows that it does not show may be dropped */
	const struct view_request *shown; /* even where `view` is not given; it has the columns */
	const GPtrArray *limits;	  /* the texts of --fail-if */
	struct rules *rules;
	struct symbols *symbols;
	const char *symfs;
	const char *machine;
	uint64_t max_sleep_ns;
	struct section_request sections;
};

/* Whose time a table divides up. A limit cannot be checked if most of that time is unknown. */
enum measures {
	MEASURES_EVENTS,
	MEASURES_THREADS,
	MEASURES_WAITS,
	MEASURES_CPUS,
};

/* One analysis of one query. An analysis that keeps more puts this first in a struct of its own. */
typedef struct analysis_run {
	const struct analysis *analysis;
	const struct query *query;
	struct analysis_options options;
	struct observer observer; /* its `self` is the run */
	ticks now; /* of the span or event in hand, where that decides a thread's cgroup */
	/* These two are emptied when a pass starts. */
	struct agg_map agg_map;
	struct points points; /* its series is NULL unless the analysis has asked for one */

	struct keys keys; /* for an analysis whose keys need more bits than the map has */
	struct syscall_names syscalls; /* for one that has `names_syscalls` */
} AnalysisRun;

/* Returns the subject for the span or event in hand. After a pass, set the run's `now` first. */
static inline uint32_t
analysis_subject(const struct analysis_run *run, const struct thread *thread, uint16_t cpu)
{
	return subject_at(run->query, run->options.by, thread, cpu, run->now);
}

/* Returns the entry for a key, under the thread or CPU that the run is grouped by. */
static inline struct agg_entry *
analysis_entry(struct analysis_run *run, const struct thread *thread, uint16_t cpu, uint32_t key)
{
	return agg_map_get(&run->agg_map, analysis_subject(run, thread, cpu), key);
}

struct analysis {
	const char *name;
	const char *operands; /* as --help shows them; NULL if there are none */
	const char *purpose;
	unsigned operand_count;
	unsigned groupings; /* GROUPING() of each value that --by may have */
	enum grouping usual_grouping;
	enum measures measures;
	bool names_syscalls; /* so --machine applies to it */
	struct plot_names plots;
	struct cut_words cut; /* if it has totals that are clipped to the window */

	size_t size; /* of its own struct, which starts as zeros; 0 if it has none */
	bool (*begin)(struct analysis_run *,
		      GError **); /* optional; it may change the run's observer */
	struct observer observer;
	struct table *(*finish)(struct analysis_run *, GError **);
	void (*clear)(struct analysis_run *); /* optional; it frees what the struct holds */
};

/* Returns the default for --by. Ids differ from run to run, so traces are compared by name. */
static inline enum grouping
analysis_grouping(const struct analysis *analysis, bool compares)
{
	return compares && analysis->groupings && analysis->usual_grouping == BY_THREAD
		       ? BY_NAME
		       : analysis->usual_grouping;
}

extern const struct analysis threads_analysis, processes_analysis, cpus_analysis, latency_analysis,
	waits_analysis, reasons_analysis, causes_analysis, locks_analysis, wakers_analysis,
	parallelism_analysis, sections_analysis, sleeps_analysis, timers_analysis, power_analysis,
	irqs_analysis, syscalls_analysis, counters_analysis, events_analysis, states_analysis,
	integer_analysis, completion_analysis;

/* The list of analyses ends with NULL. */
extern const struct analysis *const analyses[];

/* Returns the analysis of this name, or NULL. */
const struct analysis *analysis_find(const char *name);

/* Begins a run, whose observer is then to be given a pass. Fails if the options do not suit. */
struct analysis_run *analysis_begin(const struct analysis *analysis, const struct query *query,
				    const struct analysis_options *options, GError **err);
/* Makes the table, once. Fails if the trace cannot give it. */
struct table *analysis_finish(struct analysis_run *run, GError **err);
/* Frees a run, which may be NULL. */
void analysis_free(struct analysis_run *run);

/* Makes an empty array that owns runs. */
GPtrArray *analysis_runs_new(void);
/* Begins a run, and adds it to such an array. */
struct analysis_run *analysis_runs_add(GPtrArray *runs, const struct analysis *analysis,
				       const struct query *query, struct analysis_options options,
				       GError **err);
/* Gives one pass to all the runs, and to `other`, which may be NULL. */
bool analysis_runs_observe(const GPtrArray *runs, struct query *query, const struct observer *other,
			   GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AnalysisRun, analysis_free)
