#include "render/plot/chart.h"

#include <math.h>

#include "lib/base/put.h"

#define LEFT 104
#define RIGHT 40
#define LINE 22
#define LABEL_GAP 8
#define VALUE_STEPS 6
#define MAX_DECIMALS 9
/* Plain numbers are written in full below this. */
#define LEAST_PREFIXED 1e7

unsigned
plot_width(const struct style *style)
{
	return style->width - LEFT - RIGHT;
}

struct chart
chart_begin(const struct plot_captions *words, const struct style *style, const char *vertical_name)
{
	struct chart chart = {
		.figure = figure_new(style),
		.words = words,
		.title = style->title ? style->title : words->title,
	};
	struct figure *figure = &chart.figure;

	figure_title(figure, TITLE_FONT, chart.title);
	if (words->facts)
		figure_facts(figure, words->facts, figure->theme->quiet_text);
	canvas_label(figure->canvas,
		     (struct pen){ BODY_FONT, figure->theme->quiet_text, ANCHOR_START }, LEFT,
		     figure->y + LINE / 2.0 + 4, plot_width(style), vertical_name);
	chart.area = (struct box){ LEFT, figure->y + LINE + LABEL_GAP, plot_width(style),
				   CLAMP(style->width / 4, 180, 400) };
	return chart;
}

GString *
chart_finish(struct chart *chart, const char *kind, bool empty, GError **err)
{
	const struct plot_captions *words = chart->words;
	const struct pen pen = { NAME_FONT, chart->figure.theme->quiet_text, ANCHOR_MIDDLE };
	const struct box area = chart->area;
	g_autoptr(Canvas) canvas = chart->figure.canvas;
	g_autofree char *none = g_strdup_printf("no %s", words->things);
	g_autofree char *description = g_strdup_printf("%s of %s. %s", kind, words->value,
						       words->facts ? words->facts : "");

	if (empty)
		canvas_label(canvas, pen, area.x + area.width / 2, area.y + area.height / 2,
			     area.width, none);
	return canvas_finish(canvas, chart->figure.y + MARGIN / 2.0, chart->title,
			     g_strchomp(description), err);
}

double
chart_y(const struct chart *chart, struct value_axis axis, double value)
{
	return chart->area.y + chart->area.height * (axis.high - value) / (axis.high - axis.low);
}

void
chart_grid_line(struct chart *chart, double y, const char *text)
{
	canvas_box(chart->figure.canvas, (struct box){ LEFT, y, chart->area.width, 1 });
	canvas_label(chart->figure.canvas,
		     (struct pen){ AXIS_FONT, chart->figure.theme->quiet_text, ANCHOR_END },
		     LEFT - LABEL_GAP, y, LEFT - LABEL_GAP - 2, text);
}

struct value_axis
chart_value_axis(struct chart *chart, double low, double high, enum plot_unit unit)
{
	/* Values are whole, and a label has room for only so many digits. */
	const double least = MAX(1, MAX(fabs(low), fabs(high)) / 1e8);
	const double step = round_step(MAX((high - low) / VALUE_STEPS, least));
	const double first = floor(low / step);
	const int steps = (int)MAX(ceil(high / step) - first, 1);
	const struct value_axis axis = { first * step, (first + steps) * step, step };

	for (int i = 0; i <= steps; i++) {
		const double y = round(chart_y(chart, axis, (first + i) * step));
		g_autofree char *text = value_text((first + i) * step, step, unit);

		chart_grid_line(chart, y, text);
	}
	canvas_fill(chart->figure.canvas, chart->figure.theme->grid, NULL);
	return axis;
}

void
chart_horizontal_axis(struct chart *chart, const GArray *axis, const char *name)
{
	struct figure *figure = &chart->figure;
	const struct box area = chart->area;
	const double foot = area.y + area.height;
	const struct pen pen = { BODY_FONT, figure->theme->quiet_text, ANCHOR_MIDDLE };

	canvas_box(figure->canvas, (struct box){ area.x, foot, area.width, 1 });
	axis_grid(figure->canvas, axis, (struct box){ area.x, foot, area.width, 5 },
		  figure->theme->rule);
	axis_label(figure->canvas, axis, (struct box){ area.x, foot + 4, area.width, LINE },
		   (struct box){ .width = figure->right + MARGIN }, pen.colour);
	canvas_label(figure->canvas, pen, area.x + area.width / 2, foot + 1.5 * LINE, area.width,
		     name);
	figure->y = foot + 2 * LINE;
}

void
chart_time_axis(struct chart *chart, struct plot_time time)
{
	g_autoptr(GArray) axis = axis_of_time(time.start, time.length, time.hz, chart->area.width);

	chart_horizontal_axis(chart, axis, "time from the first event");
}

static void
append_decimal(GString *out, double value, double grain)
{
	int decimals = (int)CLAMP(ceil(-log10(grain) - 1e-9), 0, MAX_DECIMALS);
	uint64_t scale = (uint64_t)llround(pow(10, decimals));
	uint64_t digits = (uint64_t)MIN(round(fabs(value) * (double)scale), 1e19);

	for (; decimals && digits % 10 == 0; decimals--) {
		digits /= 10;
		scale /= 10;
	}
	if (value < 0 && digits)
		g_string_append(out, "−");
	append_grouped(out, digits / scale);
	if (decimals)
		g_string_append_printf(out, ".%0*llu", decimals,
				       (unsigned long long)(digits % scale));
}

char *
value_text(double value, double grain, enum plot_unit unit)
{
	const size_t scales = unit != PLOT_NUMBERS	     ? DURATION_UNITS
			      : fabs(value) < LEAST_PREFIXED ? 1
							     : QUANTITY_PREFIXES;
	GString *out = g_string_new(NULL);
	double size = 1;
	size_t thousands = 0;

	for (; thousands + 1 < scales && fabs(value) >= size * 1000; thousands++)
		size *= 1000;
	append_decimal(out, value / size, grain / size);
	if (unit == PLOT_NUMBERS)
		append_prefix(out, thousands);
	else if (value != 0)
		g_string_append_printf(out, " %s",
				       duration_unit(thousands, unit == PLOT_NANOSECONDS));
	return g_string_free(out, FALSE);
}

double
three_digit_grain(double value)
{
	return pow(10, floor(log10(MAX(fabs(value), 1))) - 2);
}

char *
edge_text(struct plot_buckets buckets, size_t edge, enum plot_unit unit)
{
	const size_t bucket = MIN(edge, buckets.count - 1);
	const double value = buckets.edges[edge];
	const double width = buckets.edges[bucket + 1] - buckets.edges[bucket];

	return value_text(value, MIN(width, three_digit_grain(value)), unit);
}
