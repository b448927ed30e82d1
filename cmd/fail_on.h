/* --fail-on: a gate on the findings. */
#pragma once

#include "cmd/options.h"
#include "lib/analysis/overview/overview.h"

/* Adds a bit for each enum finding_kind in a list to an unsigned int. */
bool set_finding_kinds(void *member, const struct option_spec *, const char *value, GError **err);
/* Offers each word that set_finding_kinds() takes, for a shell to complete. */
void list_finding_kinds(void (*offer)(void *self, const char *word), void *self);
/* Fails with ERROR_LIMIT on a finding of those kinds, or with an error if the trace cannot tell. */
bool fail_on_check(unsigned kinds, const struct overview *overview, GError **err);
