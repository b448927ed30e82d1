#include <math.h>

#include "render/plot/chart.h"

/* A bucket that is not empty has at least this height, since rare values matter most. */
#define LEAST_BAR 2
#define LANDMARK_LINE 15
#define LABEL_GAP 12

static void
draw_bar(struct chart *chart, const struct histogram_plot *plot, struct value_axis axis,
	 size_t bucket)
{
	const struct box area = chart->area;
	const double width = area.width / (double)plot->buckets.count, gap = width >= 4;
	const double left = round(width * (double)bucket), foot = area.y + area.height;
	const double height =
		MAX(foot - chart_y(chart, axis, (double)plot->counts[bucket]), LEAST_BAR);
	g_autofree char *from = edge_text(plot->buckets, bucket, plot->words.unit);
	g_autofree char *to = edge_text(plot->buckets, bucket + 1, plot->words.unit);
	g_autofree char *count = value_text((double)plot->counts[bucket], 1, PLOT_NUMBERS);
	g_autofree char *tooltip = g_strdup_printf("%s to %s: %s", from, to, count);

	canvas_box(chart->figure.canvas,
		   (struct box){ area.x + left + gap, foot - height,
				 MAX(round(width * (double)(bucket + 1)) - left - gap, 1),
				 height });
	canvas_fill(chart->figure.canvas, chart->figure.theme->colours[0], tooltip);
}

/* Returns a value's position along the axis, from 0 to 1. */
static double
position_of(struct plot_buckets buckets, double value)
{
	size_t bucket = 0;

	while (bucket + 1 < buckets.count && value >= buckets.edges[bucket + 1])
		bucket++;

	const double part = (value - buckets.edges[bucket]) /
			    (buckets.edges[bucket + 1] - buckets.edges[bucket]);

	return ((double)bucket + CLAMP(part, 0, 1)) / (double)buckets.count;
}

/*
 * Each landmark has its own height above the area, and its label on the side that no line crosses.
 */
static void
draw_landmark(struct chart *chart, const struct histogram_plot *plot, size_t index)
{
	const struct landmark *landmark = &plot->landmarks[index];
	const struct box area = chart->area;
	const double x =
		floor(area.x + area.width * position_of(plot->buckets, landmark->value)) + 0.5;
	const double y = area.y - LANDMARK_LINE * ((double)(plot->landmark_count - index) - 0.2);
	g_autofree char *value =
		value_text(landmark->value, three_digit_grain(landmark->value), plot->words.unit);
	g_autofree char *text = g_strdup_printf("%s %s", landmark->name, value);
	const bool rightwards = x + 5 + font_width(BODY_FONT, text) <= chart->figure.right;
	const struct pen pen = { BODY_FONT, chart->figure.theme->text,
				 rightwards ? ANCHOR_START : ANCHOR_END };

	canvas_move(chart->figure.canvas, x, y - 5);
	canvas_line(chart->figure.canvas, x, area.y + area.height);
	canvas_paint(chart->figure.canvas,
		     (struct paint){ .colour = pen.colour, .stroke = 1, .dashed = true }, text);
	canvas_label(chart->figure.canvas, pen, rightwards ? x + 5 : x - 5, y,
		     rightwards ? INFINITY : x - 5, text);
}

static GArray *
axis_of_edges(const struct histogram_plot *plot, double pixels)
{
	GArray *axis = g_array_new(FALSE, FALSE, sizeof(struct axis_tick));
	const size_t count = plot->buckets.count;
	double widest = 0;

	for (size_t edge = 0; count && edge <= count; edge++) {
		g_autofree char *text = edge_text(plot->buckets, edge, plot->words.unit);
		struct axis_tick tick = { .at = (double)edge / (double)count };

		g_strlcpy(tick.text, text, sizeof(tick.text));
		g_array_append_val(axis, tick);
		widest = MAX(widest, font_width(AXIS_FONT, text));
	}

	const size_t every =
		(size_t)round_step(MAX((widest + LABEL_GAP) * (double)count / pixels, 1));

	for (guint edge = axis->len; edge-- > 0;)
		if (edge % every)
			g_array_remove_index(axis, edge);
	return axis;
}

GString *
histogram_draw(const struct histogram_plot *plot, const struct style *style, GError **err)
{
	struct chart chart = chart_begin(&plot->words, style, plot->words.things);
	g_autoptr(GArray) edges = axis_of_edges(plot, chart.area.width);
	uint64_t most = 0;

	for (size_t i = 0; i < plot->buckets.count; i++)
		most = MAX(most, plot->counts[i]);
	for (size_t i = 0; most && plot->other_counts && i < plot->buckets.count; i++)
		most = MAX(most, plot->other_counts[i]);
	if (most) {
		chart.area.y += LANDMARK_LINE * (double)plot->landmark_count;

		const struct value_axis axis =
			chart_value_axis(&chart, 0, (double)most, PLOT_NUMBERS);

		for (size_t i = 0; i < plot->buckets.count; i++)
			if (plot->counts[i])
				draw_bar(&chart, plot, axis, i);
		for (size_t i = 0; i < plot->landmark_count; i++)
			draw_landmark(&chart, plot, i);
	}
	chart_horizontal_axis(&chart, edges, plot->words.value);
	return chart_finish(&chart, "A histogram", !most, err);
}
