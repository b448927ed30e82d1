/* How tall each row is, and where it goes. */
#pragma once

#include "render/timeline/draw_context.h"

/* The room above the first row of a kind, for its heading. */
#define HEADING_HEIGHT 22
#define SECTION_HEIGHT 13

/* Adds the places of the rows of the timeline in hand, from `y` down. Returns where they end. */
double lay_out_rows(struct draw_context *context, double y);

/* How many levels of sections are worth their room at this zoom. */
size_t section_depth(const struct draw_context *context, const struct thread_row *row);
