/* The band that hangs from a CPU's row, and whose depth is that CPU's frequency. */
#pragma once

#include "render/timeline/draw_context.h"

/* Draws it in what the row has below its main box, if the CPU's frequency is ever known. */
void draw_frequency(struct draw_context *context, const struct row_layout *where);
/* Adds it to the legend, if one was drawn. */
void explain_frequency(struct draw_context *context);
