/* All plots share a heading, an area to draw in, and the axes around it. */
#pragma once

#include "render/axis.h"
#include "render/figure.h"
#include "render/plot.h"

struct chart {
	struct figure figure;
	struct box area;
	const struct plot_captions *words;
	const char *title;
};

/* The axis runs from `low` at the area's foot to `high` at its top. */
struct value_axis {
	double low, high, step;
};

/* Starts a plot: writes its heading and the vertical axis's name, and places its area. */
struct chart chart_begin(const struct plot_captions *words, const struct style *style,
			 const char *vertical_name);
/*
 * Returns the <svg> element, and frees the canvas. `kind` starts the description, as in "A
 * histogram".
 */
GString *chart_finish(struct chart *chart, const char *kind, bool empty, GError **err);

/* Draws a vertical axis of round values that covers `low` to `high`. */
struct value_axis chart_value_axis(struct chart *chart, double low, double high,
				   enum plot_unit unit);
/* Returns the y coordinate of a value on the axis. */
double chart_y(const struct chart *chart, struct value_axis axis, double value);
/* Adds a line across the area to the path, and labels it on the left. */
void chart_grid_line(struct chart *chart, double y, const char *text);
/* Draws the horizontal axis and its name, and moves the figure on below them. */
void chart_horizontal_axis(struct chart *chart, const GArray *axis, const char *name);
/* Draws a horizontal axis of time, and moves the figure on below it. */
void chart_time_axis(struct chart *chart, struct plot_time time);

/* Formats a value with enough digits to tell it from one that is `grain` away. */
char *value_text(double value, double grain, enum plot_unit unit);
/* Returns the place value of a number's third significant digit. */
double three_digit_grain(double value);
/* Formats a bucket's edge with enough digits to tell it from the next. */
char *edge_text(struct plot_buckets buckets, size_t edge, enum plot_unit unit);
