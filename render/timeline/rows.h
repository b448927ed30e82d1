/* Draws each kind of row: its lanes, and what stands beside them. */
#pragma once

#include "render/timeline/draw_context.h"

/* Adds a row's background to the path. It goes under the grid and the arrows. */
void draw_row_background(struct draw_context *context, const struct row_layout *where);
/* Draws the rest of a row, which goes over the grid and the arrows. */
void draw_row(struct draw_context *context, const struct row_layout *where);

/* Only draw_row() calls these. */

/* Draws a CPU's row. */
void draw_cpu(struct draw_context *context, const struct row_layout *where);
/* Draws the row that sums many CPUs. */
void draw_all_cpus(struct draw_context *context, const struct row_layout *where);
/* Draws the row of a thread, or of a group. */
void draw_thread(struct draw_context *context, const struct row_layout *where);
/* Draws the row that counts the waiting threads. */
void draw_queue(struct draw_context *context, const struct row_layout *where);
/* Draws the row of a statemap's entity. */
void draw_entity(struct draw_context *context, const struct row_layout *where);
