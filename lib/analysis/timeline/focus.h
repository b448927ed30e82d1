/* Zooming to one wait, and finding who held the CPU in that time. */
#pragma once

#include "lib/analysis/timeline/assign_rows.h"

/* Replaces the panel's query by a zoomed one, and gives it its first rows and its focus. */
bool focus_panel(struct panel *panel, const struct observer *observer, GError **err);
