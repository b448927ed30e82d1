/* What matters most in a trace, and where to look next. */
#pragma once

#include "lib/analysis/analysis.h"

enum finding_column {
	FINDING_LABEL,
	FINDING_TEXT,
	FINDING_COMMAND
};

typedef struct overview {
	char *headline; /* what the trace is, and how much it holds */
	struct table *findings;
	/* Each is NULL if the trace cannot tell. */
	struct table *waits, *causes, *threads, *states;
} Overview;

/* The query must be open with causes_analysis's payloads. `program` is a command line up to the
 * command. */
struct overview *overview_new(struct query *query, const struct analysis_options *options,
			      const char *program, GError **err);
void overview_free(struct overview *overview);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_free)
