/* A wake-up is drawn as an arrow from the waker's row to the wakee's. */
#pragma once

#include "render/timeline/draw_context.h"

/* Draws the arrows' stems. They go under the rows, so that they cross no label. */
void draw_wakeup_stems(struct draw_context *context);
/* Draws the arrows' ends, which go over the rows. */
void draw_wakeup_ends(struct draw_context *context);
/* Draws an arrow in a legend's box. */
void draw_sample_arrow(struct draw_context *context, struct box box, bool by_interrupt);
