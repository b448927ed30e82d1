/* What matters most in a trace, and where to look next. */
#pragma once

#include "lib/analysis/findings/findings.h"
#include "lib/analysis/waits/waits.h"

enum finding_column {
	FINDING_LABEL,
	FINDING_TEXT,
	FINDING_COMMAND,
	FINDING_KIND,
};

enum overview_part {
	OVERVIEW_CAUSES, /* only in a report */
	OVERVIEW_STATES,
	OVERVIEW_THREADS,
	OVERVIEW_WAITS,
	OVERVIEW_PARTS
};

typedef struct overview {
	char *headline;		/* what the trace is, and how much it holds */
	struct table *findings; /* the diagnosis, or else a verdict; and then the general facts */
	struct analysis_run *evidence;
	const struct diagnosis *diagnosis; /* NULL if the trace has no switches */
	const char *obstacle;		   /* why a fault might not have been found; may be NULL */
	struct table *tables[OVERVIEW_PARTS]; /* each is NULL if the trace cannot tell */
	struct analysis_run
		*runs[OVERVIEW_PARTS]; /* they belong to the array that they were added to */
} Overview;

/* Returns the payloads that a query needs for an overview. */
kind_set overview_payloads(void);
/* Adds the overview's analyses to `runs`. */
struct overview *overview_begin(GPtrArray *runs, const struct query *query,
				struct analysis_options options, GError **err);
/* Fills in the overview after the pass. `program` is a command line up to the command. */
bool overview_finish(struct overview *overview, const char *program, GError **err);
/* Returns a bit for each kind of finding that the trace could have shown, and did not. */
unsigned overview_ruled_out(const struct overview *overview);
/* Frees the overview. */
void overview_free(struct overview *overview);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_free)
