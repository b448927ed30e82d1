/* Zooming to one wait, and finding who held the CPU meanwhile. */
#pragma once

#include "lib/analysis/timeline/assign_rows.h"

/* Sets the query's window and runs a pass; gives the panel its leads and the timeline its focus. */
bool focus_panel(struct panel *panel, GError **err);
