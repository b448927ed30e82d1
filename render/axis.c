#include "render/axis.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/text.h"

#define LEAST_SPACING 76
#define LABEL_GAP 14
#define MINUTE (60 * NS_PER_SECOND)
#define HOUR (60 * MINUTE)

double
round_step(double least)
{
	const double power = pow(10, floor(log10(least)));
	const double times = least / power;

	return power * (times <= 1 ? 1 : times <= 2 ? 2 : times <= 5 ? 5 : 10);
}

static uint64_t
time_step(double least, bool is_time)
{
	static const uint64_t clock_steps[] = { MINUTE,	     2 * MINUTE,  5 * MINUTE,
						10 * MINUTE, 15 * MINUTE, 30 * MINUTE };

	if (!is_time || least <= 20.0 * NS_PER_SECOND)
		return (uint64_t)MIN(round_step(MAX(least, 1)), 1e19);
	if (least <= 30.0 * NS_PER_SECOND)
		return MINUTE / 2;
	for (size_t i = 0; i < G_N_ELEMENTS(clock_steps); i++)
		if ((double)clock_steps[i] >= least)
			return clock_steps[i];
	return (uint64_t)MIN(round_step(least / HOUR), 5e6) * HOUR;
}

struct time_unit
time_unit_for(uint64_t value, bool is_time)
{
	uint64_t size = 1;
	size_t unit = 0;

	for (; unit + 1 < DURATION_UNITS && value / size >= 1000; unit++)
		size *= 1000;
	return (struct time_unit){ size, duration_unit(unit, is_time) };
}

static struct time_unit
unit_for(uint64_t end, uint64_t step, bool is_time)
{
	if (!is_time || step % MINUTE)
		return time_unit_for(end, is_time);
	return step % HOUR ? (struct time_unit){ MINUTE, "min" } : (struct time_unit){ HOUR, "h" };
}

/* Writes a tick's label, with as many decimals as the step needs. */
static void
spell_time(struct axis_tick *tick, uint64_t value, uint64_t step, struct time_unit unit)
{
	uint64_t last_place = unit.size;
	int decimals = 0;

	for (; step % last_place; decimals++)
		last_place /= 10;
	if (decimals && value)
		g_snprintf(tick->text, sizeof(tick->text), "%" PRIu64 ".%0*" PRIu64 " %s",
			   value / unit.size, decimals, value % unit.size / last_place, unit.name);
	else
		g_snprintf(tick->text, sizeof(tick->text), "%" PRIu64 " %s", value / unit.size,
			   unit.name);
}

GArray *
axis_of_time(ticks start, ticks length, uint64_t hz, double pixels)
{
	const uint64_t from = ticks_to_ns(start, hz);
	const uint64_t span = MAX(MIN(ticks_to_ns(length, hz), UINT64_MAX - from), 1);
	GArray *axis = g_array_new(FALSE, FALSE, sizeof(struct axis_tick));
	uint64_t step = time_step((double)span * LEAST_SPACING / pixels, hz);
	struct axis_tick tick;

	spell_time(&tick, from + span, step, unit_for(from + span, step, hz));
	step = MAX(step,
		   time_step((double)span / pixels * (font_width(AXIS_FONT, tick.text) + LABEL_GAP),
			     hz));
	for (uint64_t offset = (step - from % step) % step; offset <= span; offset += step) {
		tick.at = (double)offset / (double)span;
		spell_time(&tick, from + offset, step, unit_for(from + span, step, hz));
		g_array_append_val(axis, tick);
		if (span - offset < step)
			break;
	}
	return axis;
}

void
axis_label(struct canvas *canvas, const GArray *axis, struct box span, struct box limits,
	   uint32_t colour)
{
	const struct pen pen = { AXIS_FONT, colour, ANCHOR_MIDDLE };
	double free_from = limits.x;

	for (size_t i = 0; i < axis->len; i++) {
		const struct axis_tick *tick = &g_array_index(axis, struct axis_tick, i);
		const double half = font_width(pen.font, tick->text) / 2;
		const double x = round(span.x + tick->at * span.width);

		if (x - half < free_from || x + half > limits.x + limits.width)
			continue;
		canvas_label(canvas, pen, x, span.y + span.height / 2, INFINITY, tick->text);
		free_from = x + half + LABEL_GAP / 2.0;
	}
}

void
axis_grid(struct canvas *canvas, const GArray *axis, struct box area, uint32_t colour)
{
	for (size_t i = 0; i < axis->len; i++) {
		const double x = round(g_array_index(axis, struct axis_tick, i).at * area.width);

		canvas_box(canvas,
			   (struct box){ area.x + MIN(x, area.width - 1), area.y, 1, area.height });
	}
	canvas_fill(canvas, colour, NULL);
}

void
append_prefix(GString *out, size_t thousands)
{
	if (thousands)
		g_string_append_printf(out, " %c", "kMGTPE"[thousands - 1]);
}

char *
quantity_text(double value)
{
	GString *out = g_string_new(NULL);
	size_t prefix = 0;

	for (; fabs(value) >= 999.5 && prefix + 1 < QUANTITY_PREFIXES; prefix++)
		value /= 1000;
	if (!prefix || fabs(value) >= 99.95)
		append_double(out, value, "%.3g");
	else
		append_double(out, value, fabs(value) >= 9.995 ? "%.1f" : "%.2f");
	append_prefix(out, prefix);
	return g_string_free(out, FALSE);
}
