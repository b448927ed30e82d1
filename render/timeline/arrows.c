#include "render/timeline/arrows.h"

#include <math.h>

#include "render/timeline/text.h"

#define ARROW_LENGTH 5
#define ARROW_HALF_WIDTH 2.5

struct arrow {
	double x, from, to;
	bool has_source; /* the waker has a row; otherwise the arrow is only a stub */
	bool by_interrupt;
};

static const struct row_layout *
source_of(const struct draw_context *context, const struct wakeup *wakeup)
{
	const struct timeline *timeline = context->timeline;

	/* Most wake-ups are by interrupts, and a line from a CPU would add only clutter. */
	if (wakeup->by_interrupt)
		return NULL;
	if (wakeup->from && wakeup->from != wakeup->to)
		return context_find_row(context, ROW_THREAD,
					(size_t)(wakeup->from - timeline->rows));
	for (size_t i = 0; i < timeline->cpu_count; i++)
		if (timeline->cpus[i].cpu == wakeup->cpu)
			return context_find_row(context, ROW_CPU, i);
	return NULL;
}

static struct arrow
arrow_for(const struct draw_context *context, const struct wakeup *wakeup)
{
	const struct row_layout *source = source_of(context, wakeup);
	const struct row_layout *target = context_find_row(
		context, ROW_THREAD, (size_t)(wakeup->to - context->timeline->rows));
	const bool down = !source || source->main.y < target->main.y;
	struct arrow arrow = {
		.x = floor(context_x(context, wakeup->time)) + 0.5,
		.from = target->main.y + 2,
		.to = target->main.y + target->main.height + (down ? 0 : 1),
		.has_source = source != NULL,
		.by_interrupt = wakeup->by_interrupt,
	};

	if (source)
		arrow.from = source->main.y + (down ? source->main.height : 0);
	return arrow;
}

static void
draw_arrow_ends(struct draw_context *context, struct arrow arrow, const char *tooltip)
{
	const struct theme *theme = context->figure.theme;
	struct canvas *canvas = context->figure.canvas;
	const double back = arrow.from < arrow.to ? -ARROW_LENGTH : ARROW_LENGTH;
	const double half = back < 0 ? ARROW_HALF_WIDTH : -ARROW_HALF_WIDTH;
	const double outline[][2] = { { 0, 0 },
				      { -half, back },
				      { -half / 5, back },
				      { -half / 5, back * 2.2 },
				      { half / 5, back * 2.2 },
				      { half / 5, back },
				      { half, back } };

	/* An outline in the background colour separates it from the bar that it points at. */
	canvas_polygon(canvas, arrow.x, arrow.to, outline, G_N_ELEMENTS(outline));
	canvas_paint(canvas, (struct paint){ .colour = theme->background, .stroke = 1 }, NULL);
	canvas_polygon(canvas, arrow.x, arrow.to, outline, G_N_ELEMENTS(outline));
	if (arrow.has_source)
		canvas_circle(canvas, arrow.x, arrow.from, 1.8);
	canvas_fill(canvas, arrow.by_interrupt ? theme->colours[COLOUR_SOFTIRQ] : theme->text,
		    tooltip);
}

void
draw_wakeup_stems(struct draw_context *context)
{
	const GArray *wakeups = context->timeline->wakeups;

	for (size_t i = 0; i < wakeups->len; i++) {
		const struct arrow arrow =
			arrow_for(context, &g_array_index(wakeups, struct wakeup, i));

		if (arrow.has_source) {
			canvas_move(context->figure.canvas, arrow.x, arrow.from);
			canvas_line(context->figure.canvas, arrow.x, arrow.to);
		}
	}
	canvas_paint(context->figure.canvas,
		     (struct paint){ .colour = context->figure.theme->text,
				     .stroke = 1,
				     .transparency = 0.55 },
		     NULL);
}

void
draw_wakeup_ends(struct draw_context *context)
{
	const GArray *wakeups = context->timeline->wakeups;

	for (size_t i = 0; i < wakeups->len; i++) {
		const struct wakeup *wakeup = &g_array_index(wakeups, struct wakeup, i);
		const struct arrow arrow = arrow_for(context, wakeup);
		g_autofree char *tooltip = wakeup_text(context->timeline, wakeup);

		draw_arrow_ends(context, arrow, tooltip);
		context->features |= arrow.by_interrupt ? FEATURE_INTERRUPT_WAKEUP : FEATURE_WAKEUP;
	}
}

void
draw_sample_arrow(struct draw_context *context, struct box box, bool by_interrupt)
{
	draw_arrow_ends(context,
			(struct arrow){ box.x + box.width / 2, box.y, box.y + box.height,
					!by_interrupt, by_interrupt },
			NULL);
}
