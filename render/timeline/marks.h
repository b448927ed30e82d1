/* Marks show instants: a thread's own events, and those that --mark chooses. */
#pragma once

#include "render/timeline/draw_context.h"

/* Draws one mark at this point. The tooltip may be NULL. */
void draw_mark(struct draw_context *context, enum mark_kind kind, double x, double y,
	       const char *tooltip);
/* Draws the marks of a thread's row. `subject` names the thread in tooltips. */
void draw_thread_marks(struct draw_context *context, const struct row_layout *where,
		       const char *subject);
/* Draws a row of the events that --mark chose. */
void draw_event_marks(struct draw_context *context, const struct row_layout *where);
