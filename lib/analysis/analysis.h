/* A question that `stats` answers with a table. A new one is a file, and a line in questions.c. */
#pragma once

#include "lib/analysis/aggregate/binning.h"
#include "lib/analysis/aggregate/groups.h"
#include "lib/analysis/table/view.h"

enum plot_kind {
	PLOT_VALUES, /* against time */
	PLOT_HISTOGRAM,
	PLOT_HEAT_MAP,
	PLOT_KINDS
};

/* Which plots a question's points make, and the words for them. */
struct plot_names {
	unsigned kinds; /* a bit for each */
	const char *value, *one, *many;
	const char *title; /* unless an operand names what is plotted */
};

struct rules;

/* What the user asked, beyond the query's filter. */
struct analysis_options {
	const char *const *operands;
	enum grouping by;      /* one that the question allows */
	struct points *points; /* to be filled if it is not NULL; the caller frees the series */
	unsigned top;	       /* as in a view, for a table that cannot have every row */
	bool gated; /* by --fail-if, so a wait that does not end in the window counts too */
	/* Each of these may be NULL or 0. */
	const struct view_request *view; /* the table's only use, so it may drop other rows */
	GArray *worst;			 /* `waits` adds the struct wait of each of its rows */
	const struct rules *rules;
	const struct symbols *symbols;
	const char *machine;
	uint64_t max_sleep_ns;
};

/* Whose time a table divides up, so that it says little where most of that is unknown. */
enum measures {
	MEASURES_EVENTS,
	MEASURES_THREADS,
	MEASURES_WAITS,
	MEASURES_CPUS,
};

struct analysis {
	const char *name;
	const char *operands; /* as --help shows them; NULL if there are none */
	const char *purpose;
	unsigned operand_count;
	unsigned groupings; /* GROUPING() of each value that --by may have */
	enum grouping usual_grouping;
	kind_set payloads;
	enum measures measures;
	struct plot_names plots;
	struct table *(*answer)(struct query *, const struct analysis_options *, GError **);
};

/* Unless the user says. Ids differ from run to run, so traces are compared by name. */
static inline enum grouping
analysis_grouping(const struct analysis *analysis, bool compares)
{
	return compares && analysis->groupings && analysis->usual_grouping == BY_THREAD
		       ? BY_NAME
		       : analysis->usual_grouping;
}

extern const struct analysis threads_analysis, processes_analysis, cpus_analysis, latency_analysis,
	waits_analysis, causes_analysis, locks_analysis, wakers_analysis, irqs_analysis,
	syscalls_analysis, counters_analysis, events_analysis, states_analysis, integer_analysis,
	completion_analysis;

/* Ends with NULL. */
extern const struct analysis *const analyses[];

/* After a pass: whether most of the time that the question is about is unknown. */
bool analysis_lacks_time(const struct analysis *analysis, const struct query *query);
const struct analysis *analysis_find(const char *name);
