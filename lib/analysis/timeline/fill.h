/* Filling a timeline's rows, which can be cast only once the trace has been surveyed. */
#pragma once

#include "lib/analysis/timeline/assign_rows.h"

/* Runs the query's first pass, if it has had none, and tapes it to spare fill_panel() another. */
bool survey_panel(struct panel *panel, const struct timeline_request *request, GError **err);
bool fill_panel(struct panel *panel, const struct timeline_request *request, GError **err);
