/* This module paints lanes. */
#pragma once

#include "render/timeline/draw_context.h"

/* Paints a band's lane into its box, so that each colour's area is its time. */
void band_paint(struct draw_context *context, const struct band *band);
/* Returns the height in pixels that a colour has where it takes all of the time. */
double band_depth(const struct band *band, unsigned colour_index);
