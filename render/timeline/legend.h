/* The legend under a timeline, which explains its colours and symbols. */
#pragma once

#include "render/timeline/draw_context.h"

/* Outlined, since a file may give a state the paper's colour. */
void draw_state_swatch(struct draw_context *context, struct box box, unsigned colour_index);
/* Begins a legend with the states of the timeline in hand, which are its own. */
void draw_state_legend(struct draw_context *context);
/* Goes on with what has been drawn in any timeline, and nothing else. */
void draw_legend(struct draw_context *context);
