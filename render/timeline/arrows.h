/* Wake-ups, as arrows from the waker's row to the woken thread's. */
#pragma once

#include "render/timeline/draw_context.h"

/* The stems go under the rows, so that they cross no label; the ends go over them. */
void draw_wakeup_stems(struct draw_context *context);
void draw_wakeup_ends(struct draw_context *context);
/* For a legend. */
void draw_sample_arrow(struct draw_context *context, struct box box, bool by_interrupt);
