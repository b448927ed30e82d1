/* What is drawn at an instant, marks and arrows, and the legend that explains all the symbols. */
#pragma once

#include "render/timeline/sheet.h"

void draw_thread_marks(struct sheet *sheet, const struct row_place *where, const char *subject);
void draw_event_marks(struct sheet *sheet, const struct row_place *where);
/* The stems go under the rows, so that they cross no label; the ends go over them. */
void draw_wakeup_stems(struct sheet *sheet);
void draw_wakeup_ends(struct sheet *sheet);
/* Outlined, since a file may give a state the paper's colour. */
void draw_state_swatch(struct sheet *sheet, struct box box, unsigned ink);
/* Begins a legend with the states of the timeline in hand, which are its own. */
void draw_state_legend(struct sheet *sheet);
/* Goes on with what has been drawn in any timeline, and nothing else. */
void draw_legend(struct sheet *sheet);
