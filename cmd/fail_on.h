/* --fail-on: a gate on the findings. */
#pragma once

#include "cmd/options.h"
#include "lib/analysis/overview/overview.h"

/* Adds a bit for each enum finding_kind in a list to an unsigned int. */
bool set_finding_kinds(void *member, const struct option_spec *, const char *value, GError **err);
/* Fails with ERROR_LIMIT on a finding of those kinds, and with an error if the trace cannot tell.
 */
bool fail_on_check(unsigned kinds, const struct overview *overview, GError **err);
