/* All code that draws a critical path shares this state. */
#pragma once

#include "lib/analysis/path/path_rows.h"
#include "render/figure.h"

#define ROW_HEIGHT 46
#define BAR_HEIGHT 16
#define FADED_HEIGHT 8

struct path_figure {
	struct figure figure;
	const struct path_rows *rows;
	const struct query *query;
	struct box plot;       /* it has a pixel for each column */
	unsigned states;       /* a bit for each that has been drawn */
	struct box main_label; /* which may be wider than its bar */
	bool has_jumps;
};

/* Neighbouring columns in which the path is mostly in one row and state. */
struct stretch {
	size_t from, to, row;
	unsigned state;
};

/* Returns one of the rows. */
static inline const struct path_row *
row_at(const struct path_figure *drawing, size_t index)
{
	return &g_array_index(drawing->rows->rows, struct path_row, index);
}

/* Returns the y coordinate of the middle of a row's bars. */
static inline double
middle_of(const struct path_figure *drawing, size_t row)
{
	return drawing->plot.y + ((double)row + 0.5) * ROW_HEIGHT + 4;
}

/* Returns a stretch's bar. */
static inline struct box
box_of(const struct path_figure *drawing, struct stretch stretch, double height)
{
	return (struct box){ drawing->plot.x + (double)stretch.from,
			     middle_of(drawing, stretch.row) - height / 2,
			     (double)(stretch.to - stretch.from), height };
}

/* Returns the paint of a state. A sleep of any kind is grey. */
static inline struct paint
paint_of(const struct theme *theme, unsigned state)
{
	const uint32_t colour = state == STATE_RUNNING	   ? theme->colours[0]
				: state == STATE_RUNNABLE  ? theme->colours[COLOUR_RUNNABLE]
				: state == SHOWN_THROTTLED ? theme->colours[COLOUR_THROTTLED]
				: state == STATE_BLOCKED   ? theme->colours[COLOUR_BLOCKED]
				: state == STATE_UNKNOWN   ? theme->colours[COLOUR_UNKNOWN]
							   : theme->quiet_text;

	return (struct paint){ colour, .hatched = state == STATE_UNKNOWN };
}

/* stretches.c: which row and state each column shows. */

#define NO_STATE SHOWN_STATES

/* Returns the state with the most time if that is above `*most`, which it raises; or NO_STATE. */
unsigned main_state(const ticks times[SHOWN_STATES], ticks *most);
/* Returns the path as an array of struct stretch, from left to right. */
GArray *find_stretches(const struct path_figure *drawing);
/* Returns the widest stretch of the thread and state that the title names, or else NULL. */
const struct stretch *find_main_stretch(const struct path_figure *drawing, const GArray *stretches);

/* bars.c: the path within each row. */

/* Draws the stretches with their labels. */
void draw_bars(struct path_figure *drawing, const GArray *stretches);

/* jumps.c: the path from row to row. */

/* Draws a line wherever the path changes rows. */
void draw_jumps(struct path_figure *drawing, const GArray *stretches);
