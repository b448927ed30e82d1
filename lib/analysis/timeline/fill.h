/* Filling a timeline's rows, which can be assigned only once the trace has had a pass. */
#pragma once

#include "lib/analysis/timeline/assign_rows.h"

/* Fills the panel's timeline, from the span log if that has enough. */
bool fill_panel(struct panel *panel, const struct timeline_request *request, GError **err);
