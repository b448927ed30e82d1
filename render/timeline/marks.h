/* The symbols of instants: what befell a thread, and the events that --mark chooses. */
#pragma once

#include "render/timeline/draw_context.h"

/* The tooltip may be NULL. */
void draw_mark(struct draw_context *context, enum mark_kind kind, double x, double y,
	       const char *tooltip);
void draw_thread_marks(struct draw_context *context, const struct row_place *where,
		       const char *subject);
void draw_event_marks(struct draw_context *context, const struct row_place *where);
