#include "render/timeline/layout.h"

#define ALL_CPUS_HEIGHT 80
#define QUEUE_HEIGHT 24
#define COUNTER_HEIGHT 36
#define MARKS_HEIGHT 16
#define GROUP_GAP 8
#define LEGIBLE_SECTION 16

/* Rows get thinner as their number grows, so that a page holds them all. */
static const struct size {
	size_t up_to;
	double bar, extra, gap;
} cpu_sizes[] = {
	{ 2, 30, 7, 4 }, { 4, 24, 6, 3 }, { 8, 20, 5, 3 },  { 16, 16, 4, 2 },
	{ 32, 12, 3, 2 }, { 64, 7, 2, 1 }, { 128, 4, 1, 1 }, { SIZE_MAX, 3, 1, 1 },
}, thread_sizes[] = {
	{ 4, 18, 8, 8 },
	{ 24, 14, 6, 6 },
	{ SIZE_MAX, 9, 4, 3 },
};

static struct size
size_for(const struct size *sizes, size_t count)
{
	while (count > sizes->up_to)
		sizes++;
	return *sizes;
}

/* The row has `above` over its main box and `below` under it. Returns where it ends. */
static double
add_row(struct draw_context *context, enum row_kind kind, size_t index, double y, double above,
	double bar, double below)
{
	const struct row_layout row = {
		.timeline = context->timeline_index,
		.index = index,
		.kind = kind,
		.whole = { context->left, y, context->width, above + bar + below },
		.main = { context->left, y + above, context->width, bar },
		.extra = { context->left, y, context->width, above },
	};

	g_array_append_val(context->places, row);
	return y + row.whole.height;
}

static double
lay_out_cpus(struct draw_context *context, double y)
{
	const struct timeline *timeline = context->timeline;
	const struct size size = size_for(cpu_sizes, timeline->cpu_count);
	const double below = timeline->top_khz ? 2 * size.extra : 0;
	double above = 0;

	for (size_t i = 0; i < timeline->cpu_count; i++)
		if (!lane_is_empty(&timeline->cpus[i].interrupts))
			above = size.extra;
	if (!lane_is_empty(&timeline->all_cpus))
		y = add_row(context, ROW_ALL_CPUS, 0, y, 0, ALL_CPUS_HEIGHT, 0) + GROUP_GAP;
	for (size_t i = 0; i < timeline->cpu_count; i++)
		y = add_row(context, ROW_CPU, i, y, above, size.bar, below) + size.gap;
	return y;
}

static double
lay_out_entities(struct draw_context *context, double y)
{
	const struct size size = size_for(cpu_sizes, context->timeline->entity_count);

	for (size_t i = 0; i < context->timeline->entity_count; i++)
		y = add_row(context, ROW_ENTITY, i, y, 0, MAX(size.bar, 12), 0) + MAX(size.gap, 2);
	return y;
}

static bool
has_legible_piece(const struct draw_context *context, const struct lane *lane)
{
	for (size_t i = 0; i < lane_piece_count(lane); i++)
		if (context_x_of_place(context,
				       lane_piece(lane, i)->to - lane_piece(lane, i)->from) -
			    context->left >=
		    LEGIBLE_SECTION)
			return true;
	return false;
}

size_t
section_depth(const struct draw_context *context, const struct thread_row *row)
{
	size_t depth = SECTION_DEPTHS;

	while (depth && !has_legible_piece(context, &row->sections[depth - 1]))
		depth--;
	return depth;
}

static double
lay_out_threads(struct draw_context *context, double y)
{
	const struct timeline *timeline = context->timeline;
	const struct size size = size_for(thread_sizes, timeline->row_count);
	double below = 1;

	for (size_t i = 0; i < timeline->row_count; i++)
		if (!lane_is_empty(&timeline->rows[i].stalls))
			below = 1 + size.extra;
	if (timeline->row_count)
		y += HEADING_HEIGHT + GROUP_GAP;
	for (size_t i = 0; i < timeline->row_count; i++) {
		const double sections =
			(double)section_depth(context, &timeline->rows[i]) * SECTION_HEIGHT;
		/* A thread's life is a line of one pixel between its two boxes. */
		const struct box stalls = { context->left, y + size.bar + 1, context->width,
					    below - 1 };

		y = add_row(context, ROW_THREAD, i, y, 0, size.bar, below + sections) + size.gap;
		g_array_index(context->places, struct row_layout, context->places->len - 1).extra =
			stalls;
		y += sections > 0 || below == 1 ? 2 : 0;
	}
	return y;
}

double
lay_out_rows(struct draw_context *context, double y)
{
	const struct timeline *timeline = context->timeline;

	y = lay_out_cpus(context, lay_out_entities(context, y));
	if (!lane_is_empty(&timeline->queue))
		y = add_row(context, ROW_QUEUE, 0, y + GROUP_GAP, 0, QUEUE_HEIGHT, 0);
	for (size_t i = 0; i < timeline->counter_count; i++)
		y = add_row(context, ROW_COUNTER, i, y + GROUP_GAP, 0, COUNTER_HEIGHT, 0);
	for (size_t i = 0; i < timeline->mark_row_count; i++)
		y = add_row(context, ROW_MARKS, i, y + GROUP_GAP / 2.0, 0, MARKS_HEIGHT, 0);
	return lay_out_threads(context, y);
}
