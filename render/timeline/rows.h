/* Each kind of row: its name on the left, its lanes, and its figures on the right. */
#pragma once

#include "render/timeline/draw_context.h"

#define FIGURE_WIDTH 62
#define FIGURE_COLUMNS 3

/* The background goes under the grid and the arrows, and the rest over them. */
void draw_row_background(struct draw_context *context, const struct row_place *where);
void draw_row(struct draw_context *context, const struct row_place *where);
