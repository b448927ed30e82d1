/* What is drawn at an instant, marks and arrows, and the legend that explains all the symbols. */
#pragma once

#include "render/timeline/sheet.h"

void draw_thread_marks(struct sheet *sheet, const struct row_place *where, const char *subject);
void draw_event_marks(struct sheet *sheet, const struct row_place *where);
/* The stems go under the rows, so that they cross no label; the ends go over them. */
void draw_wakeup_stems(struct sheet *sheet);
void draw_wakeup_ends(struct sheet *sheet);
/* Of what has been drawn, and nothing else. */
void draw_legend(struct sheet *sheet);
