/* What changed most between two traces, in a few lines. */
#pragma once

#include "lib/analysis/table/table.h"

/*
 * Appends the findings that only one trace has, and the largest change in the compared threads.
 * A table of findings is NULL if its trace cannot tell.
 */
void changes_append(GString *out, const struct table *threads, const struct table *before,
		    const struct table *after, bool markdown);
