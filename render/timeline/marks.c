#include "render/timeline/marks.h"

#include <math.h>

#include "render/timeline/text.h"

#define RADIUS 2.5
/* A mark needs this much room to be told from the next. */
#define MARK_SPACING 12
#define MAX_EXECS 48
#define MAX_CROWDED_PART 0.1
#define LEAST_LABEL_ROOM 40

static void
trace_mark(struct canvas *canvas, enum mark_kind kind, double x, double y)
{
	static const double diamond[][2] = { { 0, -3.5 }, { 3.5, 0 }, { 0, 3.5 }, { -3.5, 0 } };
	static const double triangle[][2] = { { -2.5, -2 }, { 2.5, -2 }, { 0, 2 } };

	if (kind == MARK_FORK)
		canvas_circle(canvas, x, y, RADIUS);
	else if (kind == MARK_EXIT)
		canvas_box(canvas, (struct box){ x - 2.5, y - 2.5, 5, 5 });
	else if (kind == MARK_MIGRATION)
		canvas_polygon(canvas, x, y, triangle, G_N_ELEMENTS(triangle));
	else
		canvas_polygon(canvas, x, y, diamond, G_N_ELEMENTS(diamond));
}

/* A mark has a contrasting outline, so that it shows on any colour. */
void
draw_mark(struct draw_context *context, enum mark_kind kind, double x, double y,
	  const char *tooltip)
{
	const struct theme *theme = context->figure.theme;
	const bool hollow = kind != MARK_EXIT && kind != MARK_EVENT;
	const uint32_t outline = hollow ? theme->text : theme->background;
	const uint32_t fill = hollow ? theme->background : theme->text;
	struct canvas *canvas = context->figure.canvas;

	trace_mark(canvas, kind, x, y);
	canvas_paint(canvas, (struct paint){ .colour = outline, .stroke = 2 }, NULL);
	trace_mark(canvas, kind, x, y);
	canvas_fill(canvas, fill, tooltip);
	context->marks |= 1U << kind;
}

static size_t
count_marks(const GArray *marks, enum mark_kind kind)
{
	size_t count = 0;

	for (size_t i = 0; marks && i < marks->len; i++)
		if (g_array_index(marks, struct mark, i).kind == kind)
			count += g_array_index(marks, struct mark, i).count;
	return count;
}

/* Counts the marks that another of their kind would hide. */
static size_t
count_crowded(const struct draw_context *context, const GArray *marks, enum mark_kind kind)
{
	double last = -MARK_SPACING;
	size_t count = 0;

	for (size_t i = 0; marks && i < marks->len; i++) {
		const struct mark *mark = &g_array_index(marks, struct mark, i);

		if (mark->kind == kind) {
			count += mark->count -
				 (context_x(context, mark->time) - last >= MARK_SPACING);
			last = context_x(context, mark->time);
		}
	}
	return count;
}

/* A kind of mark is drawn in all rows or none: an empty row must mean that nothing happened. */
static bool
has_room_for(const struct draw_context *context, enum mark_kind kind)
{
	const struct timeline *timeline = context->timeline;
	size_t count = 0, crowded = 0;

	for (size_t i = 0; i < timeline->row_count; i++) {
		count += count_marks(timeline->rows[i].marks, kind);
		crowded += count_crowded(context, timeline->rows[i].marks, kind);
	}
	if (kind == MARK_MIGRATION)
		return timeline->has_migrations &&
		       (double)crowded <= 1 + (double)count * MAX_CROWDED_PART;
	return kind != MARK_EXEC || count <= MAX_EXECS + timeline->row_count;
}

void
draw_thread_marks(struct draw_context *context, const struct row_layout *where, const char *subject)
{
	const GArray *marks = context->timeline->rows[where->index].marks;
	const struct box *bar = &where->main;

	for (enum mark_kind kind = MARK_EVENT; marks && kind-- > MARK_FORK;) {
		if (!count_marks(marks, kind) || !has_room_for(context, kind))
			continue;
		for (size_t i = 0; i < marks->len; i++) {
			const struct mark *mark = &g_array_index(marks, struct mark, i);

			if (mark->kind != kind)
				continue;

			g_autofree char *tooltip = mark_text(context->timeline, mark, subject);

			draw_mark(context, kind, context_x(context, mark->time),
				  kind == MARK_MIGRATION ? bar->y + 1 : bar->y + bar->height + 0.5,
				  tooltip);
		}
	}
}

static void
draw_rug(struct draw_context *context, const struct row_layout *where, const GArray *marks)
{
	uint64_t most = 1;

	for (size_t i = 0; i < marks->len; i++)
		most = MAX(most, g_array_index(marks, struct mark, i).count);
	for (size_t i = 0; i < marks->len; i++) {
		const struct mark *mark = &g_array_index(marks, struct mark, i);
		const double height = ceil(where->main.height * (double)mark->count / (double)most);

		canvas_box(context->figure.canvas,
			   (struct box){ floor(context_x(context, mark->time)),
					 where->main.y + where->main.height - height, 1, height });
	}
	canvas_fill(context->figure.canvas, context->figure.theme->quiet_text,
		    "too many to mark, so counted; zoom in with -i");
}

void
draw_event_marks(struct draw_context *context, const struct row_layout *where)
{
	const struct mark_row *row = &context->timeline->mark_rows[where->index];
	const struct pen pen = { BODY_FONT, context->figure.theme->text, ANCHOR_START };
	const double y = where->main.y + where->main.height / 2;

	if (row->marks && row->marks->len > context->width / MARK_SPACING) {
		draw_rug(context, where, row->marks);
		return;
	}
	for (size_t i = 0; row->marks && i < row->marks->len; i++) {
		const struct mark *mark = &g_array_index(row->marks, struct mark, i);
		const double x = context_x(context, mark->time), after = x + 3 * RADIUS;
		const double next = i + 1 < row->marks->len ? context_x(context, mark[1].time)
							    : context->left + context->width;
		g_autofree char *tooltip = mark_text(context->timeline, mark, row->name);

		draw_mark(context, MARK_EVENT, x, y, tooltip);
		if (mark->count == 1 && next - after > LEAST_LABEL_ROOM)
			canvas_label(context->figure.canvas, pen, after, y,
				     next - after - 3 * RADIUS, mark->text);
	}
}
