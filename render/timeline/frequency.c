#include "render/timeline/frequency.h"

#include "lib/analysis/timeline/frequency.h"
#include "lib/base/names.h"
#include "render/timeline/band.h"

#define SWATCH 15

void
draw_frequency(struct draw_context *context, const struct row_layout *where)
{
	const struct cpu_row *row = &context->timeline->cpus[where->index];
	const struct frequencies *frequencies = &row->frequencies;
	const double top = where->main.y + where->main.height + 1;

	if (!frequencies->known)
		return;

	g_autofree char *subject = frequencies->lowest == frequencies->highest
					   ? g_strdup_printf("CPU %u", row->cpu)
					   : g_strdup_printf("CPU %u (%s to %s, mean %s)", row->cpu,
							     frequency_text(frequencies->lowest),
							     frequency_text(frequencies->highest),
							     frequency_text(frequencies->mean));

	band_paint(context, &(struct band){ .lane = &frequencies->lane,
					    .box = { where->main.x, top, where->main.width,
						     where->whole.y + where->whole.height - top },
					    .subject = subject,
					    .full = context->timeline->top_khz / KHZ_PER_GHZ,
					    .coarse = true,
					    .hangs = true });
}

void
explain_frequency(struct draw_context *context)
{
	static const double levels[] = { 0.3, 0.8, 0.5 };

	if (!(context->colours & 1U << COLOUR_FREQUENCY))
		return;

	g_autofree char *text = g_strdup_printf("frequency where known, 0 to %s",
						frequency_text(context->timeline->top_khz));
	const struct box box = legend_add(&context->figure, SWATCH, text);
	const double step = box.width / G_N_ELEMENTS(levels);

	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
		canvas_box(context->figure.canvas,
			   (struct box){ box.x + (double)i * step, box.y + 2, step,
					 box.height * levels[i] });
	canvas_fill(context->figure.canvas, context_colour(context, COLOUR_FREQUENCY), NULL);
}
