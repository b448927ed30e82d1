/* The rows of CPUs. */
#include "render/axis.h"
#include "render/timeline/band.h"
#include "render/timeline/frequency.h"
#include "render/timeline/margins.h"
#include "render/timeline/rows.h"
#include "render/timeline/text.h"

static char *
count_stat(uint64_t count)
{
	return count < 10000000 ? count_text(count) : quantity_text((double)count);
}

static char *
interrupt_stat(const struct timeline *timeline, const struct cpu_row *row)
{
	return percent_text((double)row->interrupted, (double)range_length(timeline->window));
}

/* Where rows are thinner than a line of text, a bar shows how busy the CPU was. */
static void
draw_busy_bar(struct draw_context *context, const struct row_layout *where,
	      const struct cpu_row *row)
{
	struct box bar = { context->left + context->width + NAME_GAP, where->main.y,
			   STAT_WIDTH - NAME_GAP, where->main.height };
	g_autofree char *percent = percent_text((double)row->busy, (double)row->known);
	g_autofree char *tooltip = g_strdup_printf("CPU %u: %s busy", row->cpu, percent);

	if (!row->knows_busy || !row->known)
		return;
	canvas_fill_box(context->figure.canvas, bar, context->figure.theme->well);
	bar.width *= (double)row->busy / (double)row->known;
	canvas_box(context->figure.canvas, bar);
	canvas_fill(context->figure.canvas, context->figure.theme->rule, tooltip);
}

void
draw_cpu(struct draw_context *context, const struct row_layout *where)
{
	const struct cpu_row *row = &context->timeline->cpus[where->index];
	const bool interrupts = where->extra.height > 0,
		   thin = where->main.height < LINE_HEIGHT - 1;
	const size_t named_every = !thin ? 1 : where->main.height >= 7 ? 4 : 8;
	g_autofree char *name = g_strdup_printf("CPU %u", row->cpu);

	band_paint(context, &(struct band){ .lane = &row->slices,
					    .box = where->main,
					    .coarse = true,
					    .labelled = true,
					    .shows_subpixel = !thin });
	band_paint(context,
		   &(struct band){ .lane = &row->interrupts,
				   .box = where->extra,
				   .coarse = true,
				   .overlaps = true,
				   .shows_subpixel = !thin && context->timeline->is_close_up });
	draw_frequency(context, where);
	if (where->index == 0 && !thin)
		write_column_titles(
			context, where,
			(const char *[]){ "busy", "switches", interrupts ? "in irq" : NULL },
			SIZE_MAX);
	if (where->index % named_every == 0)
		write_name(context, where, name);
	if (thin) {
		draw_busy_bar(context, where, row);
		return;
	}
	write_stat(context, where, 0,
		   percent_text((double)row->busy, row->knows_busy ? (double)row->known : 0));
	write_stat(context, where, 1, count_stat(row->switches));
	if (interrupts)
		write_stat(context, where, 2, interrupt_stat(context->timeline, row));
}

void
draw_all_cpus(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	g_autofree char *name = g_strdup_printf("all %zu CPUs", timeline->cpu_count);
	double busy = 0, known = 0;
	uint64_t switches = 0;
	bool knows_busy = true;

	for (size_t i = 0; i < timeline->cpu_count; i++) {
		busy += (double)timeline->cpus[i].busy;
		known += (double)timeline->cpus[i].known;
		switches += timeline->cpus[i].switches;
		knows_busy &= timeline->cpus[i].knows_busy;
	}
	band_paint(context, &(struct band){ .lane = &timeline->all_cpus,
					    .box = where->main,
					    .full = (double)timeline->cpu_count });
	write_column_titles(context, where, (const char *[]){ "busy", "switches", NULL }, SIZE_MAX);
	write_name(context, where, name);
	write_stat(context, where, 0, percent_text(busy, knows_busy ? known : 0));
	write_stat(context, where, 1, count_stat(switches));
}
