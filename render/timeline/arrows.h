/* Wake-ups, as arrows from the waker's row to the woken thread's. */
#pragma once

#include "render/timeline/sheet.h"

/* The stems go under the rows, so that they cross no label; the ends go over them. */
void draw_wakeup_stems(struct sheet *sheet);
void draw_wakeup_ends(struct sheet *sheet);
/* For a legend. */
void draw_sample_arrow(struct sheet *sheet, struct box box, bool by_interrupt);
