/* What the plots share: a heading, an area to draw in, and axes around it. */
#pragma once

#include "render/axis.h"
#include "render/figure.h"
#include "render/plot.h"

struct chart {
	struct figure figure;
	struct box area;
	const struct plot_words *words;
	const char *title;
};

/* From `low` at the area's foot to `high` at its top. */
struct value_axis {
	double low, high, step;
};

struct chart chart_begin(const struct plot_words *words, const struct style *style,
			 const char *vertical_name);
/* Frees the canvas. `kind` starts the description, as in "A histogram". */
GString *chart_finish(struct chart *chart, const char *kind, bool empty, GError **err);

/* Draws a vertical axis of round values that covers these. */
struct value_axis chart_value_axis(struct chart *chart, double low, double high,
				   enum plot_unit unit);
double chart_y(const struct chart *chart, struct value_axis axis, double value);
/* Labels one height of a vertical axis. */
void chart_label_height(struct chart *chart, double y, const char *text);
/* Draws the horizontal axis and its name, and moves the figure on below them. */
void chart_horizontal_axis(struct chart *chart, const GArray *axis, const char *name);
void chart_time_axis(struct chart *chart, struct plot_time time);

/* With enough figures to tell it from a value that is `grain` away. */
char *value_words(double value, double grain, enum plot_unit unit);
double three_figure_grain(double value);
char *edge_words(struct plot_buckets buckets, size_t edge, enum plot_unit unit);
