#include "render/timeline/legend.h"

#include <math.h>

#include "render/timeline/arrows.h"
#include "render/timeline/marks.h"
#include "render/timeline/words.h"

#define SWATCH 14

/* `height` is the part of the swatch's that the bar has in a row. */
static void
explain_ink(struct sheet *sheet, enum ink ink, double height)
{
	if (!(sheet->inks & 1U << ink))
		return;

	struct box box = legend_add(&sheet->figure, SWATCH, ink_name(ink));

	if (ink == INK_KERNEL)
		canvas_fill_box(sheet->figure.canvas, box, sheet_colour(sheet, 0));
	box.y += round(box.height * (1 - height) / (ink == INK_KERNEL ? 1 : 2));
	box.height = round(box.height * height);
	canvas_box(sheet->figure.canvas, box);
	canvas_paint(sheet->figure.canvas, sheet_paint(sheet, ink), NULL);
}

static void
explain_running(struct sheet *sheet)
{
	if (!(sheet->inks & ((1U << THREAD_COLOURS) - 1)))
		return;

	g_autofree char *text = g_strdup_printf("running, coloured by %s",
						grouping_noun(sheet->timeline->colours_by));
	struct box box = legend_add(&sheet->figure, SWATCH + 1, text);

	box.width /= 3;
	for (unsigned ink = 0; ink < 3; ink++, box.x += box.width)
		canvas_fill_box(sheet->figure.canvas, box, sheet_colour(sheet, ink));
}

static void
explain_features(struct sheet *sheet)
{
	struct canvas *canvas = sheet->figure.canvas;
	const struct theme *theme = sheet->figure.theme;

	if (sheet->features & FEATURE_ASLEEP) {
		const struct box box =
			legend_add(&sheet->figure, SWATCH,
				   sheet->timeline->has_wakeups ? "sleeping" : "off CPU");

		canvas_fill_box(canvas, (struct box){ box.x, box.y + 6, box.width, 1 },
				theme->rule);
	}
	if (sheet->features & FEATURE_BRIEF) {
		const struct box box = legend_add(&sheet->figure, 7, "too brief to draw");

		for (int i = 0; i < 3; i++)
			canvas_box(canvas, (struct box){ box.x + 3 * i, box.y + 5, 1, 3 });
		canvas_paint(canvas, (struct paint){ .colour = theme->rule }, NULL);
	}
	if (sheet->features & FEATURE_WAKEUP)
		draw_sample_arrow(sheet, legend_add(&sheet->figure, 5, "woken by a thread"), false);
	if (sheet->features & FEATURE_INTERRUPT_WAKEUP)
		draw_sample_arrow(sheet, legend_add(&sheet->figure, 5, "woken by an interrupt"),
				  true);
}

static void
explain_marks(struct sheet *sheet)
{
	static const char *const names[] = { [MARK_FORK] = "fork",
					     [MARK_EXEC] = "exec",
					     [MARK_EXIT] = "exit",
					     [MARK_MIGRATION] = "migration" };

	for (enum mark_kind kind = MARK_FORK; kind < MARK_EVENT; kind++) {
		if (sheet->marks & 1U << kind) {
			const struct box box = legend_add(&sheet->figure, 8, names[kind]);

			draw_mark(sheet, kind, box.x + box.width / 2, box.y + box.height / 2 + 0.5,
				  NULL);
		}
	}
}

void
draw_state_swatch(struct sheet *sheet, struct box box, unsigned ink)
{
	const struct box inside = { box.x + 1, box.y + 1, box.width - 2, box.height - 2 };

	canvas_fill_box(sheet->figure.canvas, box,
			colour_mix(sheet_colour(sheet, ink), sheet->figure.theme->text, 0.25));
	canvas_box(sheet->figure.canvas, inside);
	canvas_paint(sheet->figure.canvas, sheet_paint(sheet, ink),
		     sheet->timeline->states[ink - INK_STATE].name);
}

void
draw_state_legend(struct sheet *sheet)
{
	const struct timeline *timeline = sheet->timeline;
	double total = 0;

	for (size_t i = 0; i < timeline->state_count; i++)
		total += (double)timeline->states[i].time;
	legend_begin(&sheet->figure, MARGIN);
	for (unsigned i = 0; i < timeline->state_count; i++) {
		g_autofree char *share = percent_words((double)timeline->states[i].time, total);
		g_autofree char *text = subject_words(timeline->states[i].name, share);

		draw_state_swatch(sheet, legend_add(&sheet->figure, SWATCH, text), INK_STATE + i);
	}
}

void
draw_legend(struct sheet *sheet)
{
	explain_running(sheet);
	explain_ink(sheet, INK_KERNEL, 0.5);
	explain_ink(sheet, INK_OTHER, 1);
	explain_ink(sheet, INK_WAITING, 0.5);
	explain_ink(sheet, INK_BLOCKED, 0.5 * BLOCKED_DEPTH);
	explain_features(sheet);
	explain_ink(sheet, INK_HARDIRQ, 0.4);
	explain_ink(sheet, INK_SOFTIRQ, 0.4);
	explain_ink(sheet, INK_SECTION, 1);
	explain_ink(sheet, INK_UNKNOWN, 1);
	explain_marks(sheet);
}
