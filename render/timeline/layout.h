/* This module decides how tall each row is, and where it goes. */
#pragma once

#include "render/timeline/draw_context.h"

/* The first row of a kind has this much room above it, for its heading. */
#define HEADING_HEIGHT 22
#define SECTION_HEIGHT 13

/* Places the current timeline's rows from `y` down, and returns where they end. */
double lay_out_rows(struct draw_context *context, double y);

/* Returns how many levels of a thread's sections are wide enough to draw at this zoom. */
size_t section_depth(const struct draw_context *context, const struct thread_row *row);
