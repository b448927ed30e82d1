#include <math.h>

#include "render/plot/chart.h"

#define MAX_SHADES 7
#define LEAST_LABEL_SPACING 20
/* Even a single value must stand out from the background. */
#define PALEST 0.28

/* Shade n is for counts from base^n up to, but not including, base^(n + 1). */
struct shades {
	uint64_t base;
	unsigned count;
};

static unsigned
shade_of(uint64_t base, uint64_t count)
{
	unsigned shade = 0;

	for (; count >= base; count /= base)
		shade++;
	return shade;
}

static struct shades
shades_for(uint64_t most)
{
	uint64_t base = 2;

	while (shade_of(base, most) >= MAX_SHADES)
		base = base < 4 ? base + 1 : base == 4 ? 10 : base * 10;
	return (struct shades){ base, shade_of(base, most) + 1 };
}

/* Lightness moves one way only, so the order survives grey print. */
static uint32_t
shade_colour(const struct theme *theme, struct shades shades, unsigned shade)
{
	const double part = shades.count > 1 ? (double)shade / (shades.count - 1) : 0.6;

	if (part <= 0.6)
		return colour_mix(theme->background, theme->colours[0],
				  PALEST + (1 - PALEST) * part / 0.6);
	return colour_mix(theme->colours[0], theme->text, (part - 0.6) * 2);
}

static double
y_of_edge(const struct chart *chart, const struct heat_map *map, size_t edge)
{
	return chart->area.y +
	       round(chart->area.height * (1 - (double)edge / (double)map->buckets.count));
}

static struct box
cell_box(const struct chart *chart, const struct heat_map *map, size_t column, size_t bucket)
{
	const double width = chart->area.width / (double)map->column_count;
	const double left = round(width * (double)column), top = y_of_edge(chart, map, bucket + 1);

	return (struct box){ chart->area.x + left, top,
			     MAX(round(width * (double)(column + 1)) - left, 1),
			     MAX(y_of_edge(chart, map, bucket) - top, 1) };
}

static void
draw_shade(struct chart *chart, const struct heat_map *map, struct shades shades, unsigned shade)
{
	const uint32_t colour = shade_colour(chart->figure.theme, shades, shade);
	const double least = pow((double)shades.base, shade),
		     most = least * (double)shades.base - 1;
	g_autofree char *from = value_text(least, 1, PLOT_NUMBERS);
	g_autofree char *to = value_text(most, 1, PLOT_NUMBERS);
	g_autofree char *text = g_strconcat(from, most > least ? "–" : NULL, to, NULL);

	for (size_t i = 0; i < map->column_count * map->buckets.count; i++)
		if (map->counts[i] && shade_of(shades.base, map->counts[i]) == shade)
			canvas_box(chart->figure.canvas,
				   cell_box(chart, map, i / map->buckets.count,
					    i % map->buckets.count));
	canvas_box(chart->figure.canvas, legend_add(&chart->figure, 14, text));
	canvas_fill(chart->figure.canvas, colour, text);
}

static void
draw_edges(struct chart *chart, const struct heat_map *map)
{
	const size_t every =
		(size_t)ceil(LEAST_LABEL_SPACING * (double)map->buckets.count / chart->area.height);

	for (size_t edge = 0; edge <= map->buckets.count; edge += every) {
		const double y = y_of_edge(chart, map, edge);
		g_autofree char *text = edge_text(map->buckets, edge, map->words.unit);

		chart_grid_line(chart, y, text);
	}
	canvas_fill(chart->figure.canvas, chart->figure.theme->grid, NULL);
}

GString *
heat_map_draw(const struct heat_map *map, const struct style *style, GError **err)
{
	struct chart chart = chart_begin(&map->words, style, map->words.value);
	uint64_t most = 0;

	for (size_t i = 0; i < map->column_count * map->buckets.count; i++)
		most = MAX(most, map->counts[i]);
	for (size_t i = 0; most && map->other_counts && i < map->column_count * map->buckets.count;
	     i++)
		most = MAX(most, map->other_counts[i]);
	if (most)
		draw_edges(&chart, map);
	chart_time_axis(&chart, map->time);
	if (most) {
		const struct shades shades = shades_for(most);
		g_autofree char *caption = g_strdup_printf("%s in a cell:", map->words.things);

		legend_begin(&chart.figure, chart.area.x);
		legend_add(&chart.figure, 0, caption);
		for (unsigned shade = 0; shade < shades.count; shade++)
			draw_shade(&chart, map, shades, shade);
		legend_end(&chart.figure);
	}
	return chart_finish(&chart, "A heat map over time", !most, err);
}
