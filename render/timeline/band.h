/* Paints a lane into a box, so that each ink's area is its time. */
#pragma once

#include "render/timeline/draw_context.h"

void band_paint(struct draw_context *context, const struct band *band);
/* The height, in pixels, that this ink has where it takes all of the time. */
double band_depth(const struct band *band, unsigned colour_index);
