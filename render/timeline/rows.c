#include "render/timeline/rows.h"

#include "lib/base/put.h"
#include "render/axis.h"
#include "render/timeline/margins.h"
#include "render/timeline/marks.h"
#include "render/timeline/text.h"

static void
draw_counter(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	const struct counter_row *row = &timeline->counters[where->index];
	const unsigned columns = timeline->scale.columns;
	const double foot = where->main.y + where->main.height;
	double peak = 0;

	for (unsigned i = 0; i < columns; i++)
		peak = MAX(peak, row->counts[i]);
	canvas_move(context->figure.canvas, context->left, foot);
	for (unsigned i = 0; i < columns && peak > 0; i++) {
		const double y = foot - where->main.height * row->counts[i] / peak;

		canvas_line(context->figure.canvas, context_x_of_place(context, i * COLUMN), y);
		canvas_line(context->figure.canvas, context_x_of_place(context, (i + 1) * COLUMN),
			    y);
	}
	canvas_line(context->figure.canvas, context->left + context->width, foot);

	const double per_tick = peak * columns / (double)timeline->length;
	g_autofree char *rate = quantity_text(per_tick * (double)MAX(timeline->hz, 1));
	g_autofree char *total = count_text(row->total);
	g_autofree char *tooltip = g_strdup_printf("%s: %s in all", row->name, total);

	canvas_fill(context->figure.canvas, context->figure.theme->quiet_text, tooltip);
	write_name(context, where, row->name);
	write_remark(context, where,
		     g_strdup_printf("0 to %s/%s", rate, timeline->hz ? "s" : "cycle"));
}

static void
draw_marks(struct draw_context *context, const struct row_layout *where)
{
	const struct mark_row *row = &context->timeline->mark_rows[where->index];
	GString *count = g_string_new(NULL);

	draw_event_marks(context, where);
	write_name(context, where, row->name);
	append_counted(count, row->count, "event", "events");
	write_remark(context, where, g_string_free(count, FALSE));
}

void
draw_row_background(struct draw_context *context, const struct row_layout *where)
{
	struct box box = where->main;

	box.width = context_x(context, context->timeline->window.end) - box.x;
	if (where->kind != ROW_THREAD)
		canvas_box(context->figure.canvas, box);
}

void
draw_row(struct draw_context *context, const struct row_layout *where)
{
	static void (*const drawers[])(struct draw_context *, const struct row_layout *) = {
		[ROW_ALL_CPUS] = draw_all_cpus, [ROW_CPU] = draw_cpu,
		[ROW_QUEUE] = draw_queue,	[ROW_THREAD] = draw_thread,
		[ROW_ENTITY] = draw_entity,	[ROW_COUNTER] = draw_counter,
		[ROW_MARKS] = draw_marks,
	};

	drawers[where->kind](context, where);
}
