#include <math.h>

#include "render/plot/chart.h"

#define BAND_TINT 0.3
#define DOT_RADIUS 2
/* Points are drawn as dots if there is less than one in this many pixels. */
#define DOT_SPACING 4

struct value_chart {
	struct chart chart;
	struct value_axis axis;
	const struct value_plot *plot;
	double column_width;
};

static double
x_of(const struct value_chart *d, size_t column)
{
	return d->chart.area.x + (double)column * d->column_width;
}

static double
y_of(const struct value_chart *d, double value)
{
	return chart_y(&d->chart, d->axis, value);
}

static struct value_column
sum_up(const struct value_plot *plot, size_t *filled)
{
	struct value_column all = { .min = INFINITY, .max = -INFINITY };

	for (size_t i = 0; i < plot->column_count; i++) {
		if (!plot->columns[i].count)
			continue;
		++*filled;
		all.count += plot->columns[i].count;
		all.min = MIN(all.min, plot->columns[i].min);
		all.max = MAX(all.max, plot->columns[i].max);
	}
	return all;
}

static void
draw_ranges(const struct value_chart *d, uint32_t colour)
{
	for (size_t i = 0; i < d->plot->column_count; i++) {
		const struct value_column *column = &d->plot->columns[i];
		const double top = y_of(d, column->max);

		if (column->count && column->max > column->min)
			canvas_box(d->chart.figure.canvas,
				   (struct box){ x_of(d, i), top, d->column_width,
						 y_of(d, column->min) - top });
	}
	canvas_fill(d->chart.figure.canvas, colour, "least to greatest");
}

static void
hold_until(const struct value_chart *d, const struct value_column *column, double x)
{
	const double from = x_of(d, (size_t)(column - d->plot->columns)) + d->column_width / 2;

	canvas_line(d->chart.figure.canvas, from, y_of(d, column->last));
	canvas_line(d->chart.figure.canvas, x, y_of(d, column->last));
}

static void
draw_line(const struct value_chart *d, uint32_t colour)
{
	const struct value_column *last = NULL;
	struct canvas *canvas = d->chart.figure.canvas;

	for (size_t i = 0; i < d->plot->column_count; i++) {
		const struct value_column *column = &d->plot->columns[i];
		const double x = x_of(d, i) + d->column_width / 2;

		if (!column->count)
			continue;
		if (!last)
			canvas_move(canvas, x, y_of(d, column->mean));
		else if (last + 1 < column)
			hold_until(d, last, x);
		canvas_line(canvas, x, y_of(d, column->mean));
		last = column;
	}
	if (last)
		hold_until(d, last, x_of(d, d->plot->column_count));
	canvas_paint(canvas, (struct paint){ .colour = colour, .stroke = 1.2 }, "mean");
}

static void
draw_dots(const struct value_chart *d, double radius, uint32_t colour)
{
	for (size_t i = 0; i < d->plot->column_count; i++)
		if (d->plot->columns[i].count)
			canvas_circle(d->chart.figure.canvas, x_of(d, i) + d->column_width / 2,
				      y_of(d, d->plot->columns[i].mean), radius);
	canvas_fill(d->chart.figure.canvas, colour, "mean");
}

static void
explain(struct figure *figure, double indent, uint32_t line, uint32_t band)
{
	legend_begin(figure, indent);

	const struct box box = legend_add(figure, 14, "mean");

	canvas_fill_box(figure->canvas, (struct box){ box.x, box.y + 5, box.width, 2 }, line);
	canvas_fill_box(figure->canvas, legend_add(figure, 14, "least to greatest"), band);
	legend_end(figure);
}

GString *
value_plot_draw(const struct value_plot *plot, const struct style *style, GError **err)
{
	struct value_chart d = { .chart = chart_begin(&plot->words, style, plot->words.value),
				 .plot = plot };
	const struct theme *theme = d.chart.figure.theme;
	const uint32_t line = theme->colours[0],
		       band = colour_mix(theme->background, line, BAND_TINT);
	size_t filled = 0;
	const struct value_column all = sum_up(plot, &filled);
	const bool sparse = (double)filled * DOT_SPACING < d.chart.area.width;

	if (filled) {
		/* Zero is shown unless that would flatten the values. */
		const bool near_zero =
			all.min >= 0 && (all.min < all.max / 2 || all.min == all.max);

		d.column_width = d.chart.area.width / (double)plot->column_count;
		d.axis = chart_value_axis(&d.chart, near_zero ? 0 : all.min, all.max,
					  plot->words.unit);
		draw_ranges(&d, band);
		if (plot->holds)
			draw_line(&d, line);
		if (sparse || !plot->holds)
			draw_dots(&d, sparse ? DOT_RADIUS : 1.2, line);
	}
	chart_time_axis(&d.chart, plot->time);
	if (all.count > filled)
		explain(&d.chart.figure, d.chart.area.x, line, band);
	return chart_finish(&d.chart, "A plot against time", !filled, err);
}
