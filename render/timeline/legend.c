#include "render/timeline/legend.h"

#include <math.h>

#include "render/timeline/arrows.h"
#include "render/timeline/frequency.h"
#include "render/timeline/marks.h"
#include "render/timeline/text.h"

#define SWATCH 14

/* Adds a colour to the legend. `height` is the part of the swatch that its bar fills. */
static void
explain_colour(struct draw_context *context, enum colour_index colour_index, double height)
{
	if (!(context->colours & 1U << colour_index))
		return;

	struct box box = legend_add(&context->figure, SWATCH, colour_name(colour_index));

	if (colour_index == COLOUR_KERNEL)
		canvas_fill_box(context->figure.canvas, box, context_colour(context, 0));
	box.y += round(box.height * (1 - height) / (colour_index == COLOUR_KERNEL ? 1 : 2));
	box.height = round(box.height * height);
	canvas_box(context->figure.canvas, box);
	canvas_paint(context->figure.canvas, context_paint(context, colour_index), NULL);
}

static void
explain_running(struct draw_context *context)
{
	if (!(context->colours & ((1U << THREAD_COLOURS) - 1)))
		return;

	g_autofree char *text = g_strdup_printf("running, coloured by %s",
						grouping_noun(context->timeline->colours_by));
	struct box box = legend_add(&context->figure, SWATCH + 1, text);

	box.width /= 3;
	for (unsigned colour_index = 0; colour_index < 3; colour_index++, box.x += box.width)
		canvas_fill_box(context->figure.canvas, box, context_colour(context, colour_index));
}

static void
explain_features(struct draw_context *context)
{
	struct canvas *canvas = context->figure.canvas;
	const struct theme *theme = context->figure.theme;

	if (context->features & FEATURE_ASLEEP) {
		const struct box box =
			legend_add(&context->figure, SWATCH,
				   context->timeline->has_wakeups ? "sleeping" : "off CPU");

		canvas_fill_box(canvas, (struct box){ box.x, box.y + 6, box.width, 1 },
				theme->rule);
	}
	if (context->features & FEATURE_SUBPIXEL) {
		const struct box box = legend_add(&context->figure, 7, "too brief to draw");

		for (int i = 0; i < 3; i++)
			canvas_box(canvas, (struct box){ box.x + 3 * i, box.y + 5, 1, 3 });
		canvas_fill(canvas, theme->rule, NULL);
	}
	if (context->features & FEATURE_WAKEUP)
		draw_sample_arrow(context, legend_add(&context->figure, 5, "woken by a thread"),
				  false);
	if (context->features & FEATURE_INTERRUPT_WAKEUP)
		draw_sample_arrow(context, legend_add(&context->figure, 5, "woken by an interrupt"),
				  true);
}

static void
explain_marks(struct draw_context *context)
{
	static const char *const names[] = { [MARK_FORK] = "fork",
					     [MARK_EXEC] = "exec",
					     [MARK_EXIT] = "exit",
					     [MARK_MIGRATION] = "migration" };

	for (enum mark_kind kind = MARK_FORK; kind < MARK_EVENT; kind++) {
		if (context->marks & 1U << kind) {
			const struct box box = legend_add(&context->figure, 8, names[kind]);

			draw_mark(context, kind, box.x + box.width / 2,
				  box.y + box.height / 2 + 0.5, NULL);
		}
	}
}

void
draw_state_swatch(struct draw_context *context, struct box box, unsigned colour_index)
{
	const struct box inside = { box.x + 1, box.y + 1, box.width - 2, box.height - 2 };

	canvas_fill_box(context->figure.canvas, box,
			colour_mix(context_colour(context, colour_index),
				   context->figure.theme->text, 0.25));
	canvas_box(context->figure.canvas, inside);
	canvas_paint(context->figure.canvas, context_paint(context, colour_index),
		     context->timeline->states[colour_index - COLOUR_STATE].name);
}

void
draw_state_legend(struct draw_context *context)
{
	const struct timeline *timeline = context->timeline;
	double total = 0;

	for (size_t i = 0; i < timeline->state_count; i++)
		total += (double)timeline->states[i].time;
	legend_begin(&context->figure, MARGIN);
	for (unsigned i = 0; i < timeline->state_count; i++) {
		g_autofree char *share = percent_text((double)timeline->states[i].time, total);
		g_autofree char *text = subject_text(timeline->states[i].name, share);

		draw_state_swatch(context, legend_add(&context->figure, SWATCH, text),
				  COLOUR_STATE + i);
	}
}

void
draw_legend(struct draw_context *context)
{
	explain_running(context);
	explain_colour(context, COLOUR_KERNEL, 0.5);
	explain_colour(context, COLOUR_OTHER, 1);
	explain_colour(context, COLOUR_RUNNABLE, 0.5);
	explain_colour(context, COLOUR_THROTTLED, 0.5);
	explain_colour(context, COLOUR_BLOCKED, 0.5 * BLOCKED_DEPTH);
	explain_features(context);
	explain_colour(context, COLOUR_HARDIRQ, 0.4);
	explain_colour(context, COLOUR_SOFTIRQ, 0.4);
	explain_frequency(context);
	explain_colour(context, COLOUR_SECTION, 1);
	explain_colour(context, COLOUR_UNKNOWN, 1);
	explain_marks(context);
}
