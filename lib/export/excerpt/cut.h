/* The selected part of a trace, as events that stand by themselves: see
 * lib/export/excerpt/excerpt.h. */
#pragma once

#include "lib/query/query.h"

/* After query_survey(), as the query's last pass. */
bool query_cut(struct query *query, void (*write)(void *self, const struct event *), void *self,
	       GError **err);
