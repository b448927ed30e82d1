/* The legend under a timeline explains its colours and symbols. */
#pragma once

#include "render/timeline/draw_context.h"

/* Draws a state's colour in a box. It has an outline, since it may equal the background. */
void draw_state_swatch(struct draw_context *context, struct box box, unsigned colour_index);
/* Begins a legend with the current timeline's own states. */
void draw_state_legend(struct draw_context *context);
/* Adds the colours, marks and features that any timeline has drawn to the legend. */
void draw_legend(struct draw_context *context);
