/* The parts of a picture that have answers of their own: colours, paths, axes, lanes and plots. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "render/axis.h"
#include "render/plot.h"
#include "render/svg_path.h"

/* In Oklab, where about 0.02 can just be seen. */
#define LEAST_COLOUR_DISTANCE 0.07

typedef double matrix[3][3];

/* Normal sight, then protanopia, deuteranopia and tritanopia: Machado, Oliveira and Fernandes. */
static const matrix sights[] = {
	{ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
	{ { 0.152, 1.053, -0.205 }, { 0.115, 0.786, 0.099 }, { -0.004, -0.048, 1.052 } },
	{ { 0.367, 0.861, -0.228 }, { 0.280, 0.673, 0.047 }, { -0.012, 0.043, 0.969 } },
	{ { 1.256, -0.077, -0.179 }, { -0.078, 0.931, 0.148 }, { 0.005, 0.691, 0.304 } },
};

static void
transform(const matrix by, double v[3])
{
	const double from[] = { v[0], v[1], v[2] };

	for (size_t i = 0; i < 3; i++)
		v[i] = by[i][0] * from[0] + by[i][1] * from[1] + by[i][2] * from[2];
}

static void
see_in_oklab(uint32_t colour, const matrix sight, double v[3])
{
	static const matrix to_cones = { { 0.4122, 0.5363, 0.0514 },
					 { 0.2119, 0.6807, 0.1074 },
					 { 0.0883, 0.2817, 0.6300 } };
	static const matrix to_lab = { { 0.2105, 0.7936, -0.0041 },
				       { 1.9780, -2.4286, 0.4506 },
				       { 0.0259, 0.7828, -0.8087 } };

	for (unsigned i = 0; i < 3; i++) {
		const double part = (colour >> (16 - 8 * i) & 0xff) / 255.0;

		v[i] = part <= 0.04045 ? part / 12.92 : pow((part + 0.055) / 1.055, 2.4);
	}
	transform(sight, v);
	for (size_t i = 0; i < 3; i++)
		v[i] = CLAMP(v[i], 0, 1);
	transform(to_cones, v);
	for (size_t i = 0; i < 3; i++)
		v[i] = cbrt(v[i]);
	transform(to_lab, v);
}

static void
check_apart(uint32_t one, uint32_t other)
{
	for (size_t sight = 0; sight < G_N_ELEMENTS(sights); sight++) {
		double a[3], b[3];

		see_in_oklab(one, sights[sight], a);
		see_in_oklab(other, sights[sight], b);
		if (hypot(a[0] - b[0], hypot(a[1] - b[1], a[2] - b[2])) < LEAST_COLOUR_DISTANCE)
			fail_msg("%06x and %06x are alike to sight %zu", one, other, sight);
	}
}

static void
thread_colours_stay_apart_for_colour_blind_readers(void **state G_GNUC_UNUSED)
{
	for (enum theme_name name = THEME_LIGHT; name <= THEME_DARK; name++) {
		const struct theme *theme = theme_get(name);

		for (size_t i = 0; i <= COLOUR_OTHER; i++) {
			check_apart(theme->colours[i], theme->colours[COLOUR_RUNNABLE]);
			check_apart(theme->colours[i], theme->well);
			for (size_t j = 0; j < i; j++)
				check_apart(theme->colours[i], theme->colours[j]);
		}
	}
}

static void
paths_become_rounded_steps(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) out = g_string_new(NULL);
	cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1);
	cairo_t *cairo = cairo_create(surface);

	cairo_move_to(cairo, 10, 20);
	cairo_line_to(cairo, 10.4, 20);
	cairo_line_to(cairo, 10.4, 18.5);
	cairo_line_to(cairo, 12, 21);
	cairo_close_path(cairo);
	cairo_move_to(cairo, -1, 30);
	cairo_curve_to(cairo, 0, 30, 1, 31, 1, 32.0625);
	cairo_line_to(cairo, 1, 32.1);

	cairo_path_t *path = cairo_copy_path(cairo);

	append_compact_path(out, path, 1);
	cairo_path_destroy(path);
	cairo_destroy(cairo);
	cairo_surface_destroy(surface);
	assert_string_equal(out->str, "m10 20h.4v-1.5l1.6 2.5zm-11 10c1 0 2 1 2 2.1");
}

static void
check_axis(ticks start, ticks length, uint64_t hz, const char *expected)
{
	g_autoptr(GArray) axis = axis_of_time(start, length, hz, 300);
	g_autoptr(GString) labels = g_string_new(NULL);

	for (size_t i = 0; i < axis->len; i++)
		g_string_append_printf(labels, "[%s]",
				       g_array_index(axis, struct axis_tick, i).text);
	assert_string_equal(labels->str, expected);
}

static void
axes_have_round_values_in_one_unit(void **state G_GNUC_UNUSED)
{
	check_axis(0, 50000, NS_PER_SECOND, "[0 µs][20 µs][40 µs]");
	check_axis(12345670000, 50000, NS_PER_SECOND, "[12.34568 s][12.34570 s][12.34572 s]");
	check_axis(0, 3600 * NS_PER_SECOND, NS_PER_SECOND, "[0 min][30 min][60 min]");
	check_axis(0, 3000, 2000, "[0 s][0.5 s][1.0 s][1.5 s]");
	check_axis(500, 2600, 0, "[1 kcycles][2 kcycles][3 kcycles]");
	check_axis(7, 1, NS_PER_SECOND, "[7 ns][8 ns]");
}

static void
a_lane_loses_no_time(void **state G_GNUC_UNUSED)
{
	const ticks begin = UINT64_C(1) << 62, length = 3600 * NS_PER_SECOND;
	const struct scale scale = scale_new(begin, length, 800);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct lane lane = { 0 };
	double expected[3] = { 0 };

	for (struct range span = { begin, begin }; span.end < begin + length;) {
		const unsigned colour_index = (unsigned)g_rand_int_range(random, 0, 3);
		const ticks duration = (ticks)exp(g_rand_double_range(random, 0, 24));

		span = (struct range){ span.end, MIN(span.end + duration, begin + length) };
		expected[colour_index] +=
			(double)range_length(span) / (double)length * scale.columns;
		lane_add(&lane, &scale, colour_index, span);
	}
	lane_finish(&lane, &scale);
	assert_in_range(lane_piece_count(&lane), 1, scale.columns);
	assert_true(lane_peak(&lane, &scale) <= 1);
	for (unsigned colour_index = 0; colour_index < 3; colour_index++)
		assert_true(fabs(lane_total(&lane, &scale, colour_index) - expected[colour_index]) <
			    1e-6);
	lane_clear(&lane);
}

static void
check_svg_holds(GString *svg, const char *text)
{
	assert_non_null(svg);
	if (!strstr(svg->str, text))
		fail_msg("no '%s' in %s", text, svg->str);
	g_string_free(svg, TRUE);
}

static void
plots_say_what_they_show(void **state G_GNUC_UNUSED)
{
	const struct style style = { .width = STYLE_MIN_WIDTH };
	const struct plot_captions words = { "Title", NULL, "wait", "waits", PLOT_NANOSECONDS };
	const struct plot_time time = { 0, 1000, NS_PER_SECOND };
	const struct plot_buckets buckets = { (const double[]){ 512, 1024, 2048 }, 2 };
	const uint64_t counts[] = { 3, 1200 };
	const struct value_column negative = { 1, -2500, -2500, -2500, -2500 };

	check_svg_holds(histogram_draw(&(struct histogram_plot){ words, buckets, .counts = counts },
				       &style, NULL),
			">1.02 µs to 2.05 µs: 1,200<");
	check_svg_holds(heat_map_draw(&(struct heat_map){ words, time, buckets, 1, counts, NULL },
				      &style, NULL),
			">729–2,186<");
	check_svg_holds(value_plot_draw(&(struct value_plot){ words, time, &negative, 1, true },
					&style, NULL),
			">−2.5 µs<");
	check_svg_holds(histogram_draw(&(struct histogram_plot){ .words = words }, &style, NULL),
			">no waits<");
	check_svg_holds(heat_map_draw(&(struct heat_map){ .words = words }, &style, NULL),
			">no waits<");
	check_svg_holds(value_plot_draw(&(struct value_plot){ .words = words }, &style, NULL),
			">no waits<");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(thread_colours_stay_apart_for_colour_blind_readers),
		cmocka_unit_test(paths_become_rounded_steps),
		cmocka_unit_test(axes_have_round_values_in_one_unit),
		cmocka_unit_test(a_lane_loses_no_time),
		cmocka_unit_test(plots_say_what_they_show),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
