/* A row has its name on the left, its lanes, and its statistics on the right. */
#pragma once

#include "render/timeline/draw_context.h"

#define STAT_WIDTH 62
#define STAT_COLUMNS 3

/* Draws a row's background, which goes under the grid and the arrows. */
void draw_row_background(struct draw_context *context, const struct row_layout *where);
/* Draws the rest of a row, which goes over the grid and the arrows. */
void draw_row(struct draw_context *context, const struct row_layout *where);
