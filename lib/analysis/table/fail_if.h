/* Limits on a table's figures, such as wait_max>2ms, for a build to fail on. */
#pragma once

#include "lib/analysis/table/table.h"

/* Checks that a limit has the form COLUMN OPERATOR VALUE, before any trace is read. */
bool fail_if_is_valid(const char *limit, GError **err);
/*
 * Sets the flag of each row that offends, and counts them; the column is no longer a detail. A
 * figure that the trace cannot tell at all is an error, and so is a limit that holds only because
 * most of the time is unknown.
 */
bool fail_if_apply(const char *limit, struct table *table, bool *offends, size_t *count,
		   GError **err);
