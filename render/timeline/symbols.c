#include "render/timeline/symbols.h"

#include <math.h>

#include "render/timeline/words.h"

#define RADIUS 2.5
#define ARROW_LENGTH 5
#define ARROW_HALF_WIDTH 2.5
/* A mark needs this much room to be told from the next. */
#define MARK_SPACING 12
#define MAX_EXECS 48
#define MAX_CROWDED_PART 0.1
#define LEAST_LABEL_ROOM 40
#define SWATCH 14

static void
trace_polygon(struct canvas *canvas, double x, double y, const double (*corners)[2], size_t count)
{
	canvas_move(canvas, x + corners[0][0], y + corners[0][1]);
	for (size_t i = 1; i < count; i++)
		canvas_line(canvas, x + corners[i][0], y + corners[i][1]);
	canvas_close(canvas);
}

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
		trace_polygon(canvas, x, y, triangle, G_N_ELEMENTS(triangle));
	else
		trace_polygon(canvas, x, y, diamond, G_N_ELEMENTS(diamond));
}

/* Light in dark or dark in light, so that it shows on any colour. */
static void
draw_mark(struct sheet *sheet, enum mark_kind kind, double x, double y, const char *tooltip)
{
	const struct theme *theme = sheet->figure.theme;
	const bool hollow = kind != MARK_EXIT && kind != MARK_EVENT;
	struct canvas *canvas = sheet->figure.canvas;

	trace_mark(canvas, kind, x, y);
	canvas_paint(canvas,
		     (struct paint){ .colour = hollow ? theme->text : theme->paper, .stroke = 2 },
		     NULL);
	trace_mark(canvas, kind, x, y);
	canvas_paint(canvas, (struct paint){ .colour = hollow ? theme->paper : theme->text },
		     tooltip);
	sheet->marks |= 1U << kind;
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

/* Those that another of their kind would hide. */
static size_t
count_crowded(const struct sheet *sheet, const GArray *marks, enum mark_kind kind)
{
	double last = -MARK_SPACING;
	size_t count = 0;

	for (size_t i = 0; marks && i < marks->len; i++) {
		const struct mark *mark = &g_array_index(marks, struct mark, i);

		if (mark->kind == kind) {
			count += mark->count - (sheet_x(sheet, mark->time) - last >= MARK_SPACING);
			last = sheet_x(sheet, mark->time);
		}
	}
	return count;
}

/* For all rows or none, since a row without marks must mean that nothing happened. */
static bool
has_room_for(const struct sheet *sheet, enum mark_kind kind)
{
	const struct timeline *timeline = sheet->timeline;
	size_t count = 0, crowded = 0;

	for (size_t i = 0; i < timeline->row_count; i++) {
		count += count_marks(timeline->rows[i].marks, kind);
		crowded += count_crowded(sheet, timeline->rows[i].marks, kind);
	}
	if (kind == MARK_MIGRATION)
		return timeline->has_migrations &&
		       (double)crowded <= 1 + (double)count * MAX_CROWDED_PART;
	return kind != MARK_EXEC || count <= MAX_EXECS + timeline->row_count;
}

void
draw_thread_marks(struct sheet *sheet, const struct row_place *where, const char *subject)
{
	const GArray *marks = sheet->timeline->rows[where->index].marks;
	const struct box *bar = &where->main;

	for (enum mark_kind kind = MARK_EVENT; marks && kind-- > MARK_FORK;) {
		if (!count_marks(marks, kind) || !has_room_for(sheet, kind))
			continue;
		for (size_t i = 0; i < marks->len; i++) {
			const struct mark *mark = &g_array_index(marks, struct mark, i);

			if (mark->kind != kind)
				continue;

			g_autofree char *tooltip = mark_words(sheet->timeline, mark, subject);

			draw_mark(sheet, kind, sheet_x(sheet, mark->time),
				  kind == MARK_MIGRATION ? bar->y + 1 : bar->y + bar->height + 0.5,
				  tooltip);
		}
	}
}

static void
draw_rug(struct sheet *sheet, const struct row_place *where, const GArray *marks)
{
	uint64_t most = 1;

	for (size_t i = 0; i < marks->len; i++)
		most = MAX(most, g_array_index(marks, struct mark, i).count);
	for (size_t i = 0; i < marks->len; i++) {
		const struct mark *mark = &g_array_index(marks, struct mark, i);
		const double height = ceil(where->main.height * (double)mark->count / (double)most);

		canvas_box(sheet->figure.canvas,
			   (struct box){ floor(sheet_x(sheet, mark->time)),
					 where->main.y + where->main.height - height, 1, height });
	}
	canvas_paint(sheet->figure.canvas,
		     (struct paint){ .colour = sheet->figure.theme->quiet_text },
		     "too many to mark, so counted; zoom in with -i");
}

void
draw_event_marks(struct sheet *sheet, const struct row_place *where)
{
	const struct mark_row *row = &sheet->timeline->mark_rows[where->index];
	const struct pen pen = { BODY_FONT, sheet->figure.theme->text, ANCHOR_START };
	const double y = where->main.y + where->main.height / 2;

	if (row->marks && row->marks->len > sheet->width / MARK_SPACING) {
		draw_rug(sheet, where, row->marks);
		return;
	}
	for (size_t i = 0; row->marks && i < row->marks->len; i++) {
		const struct mark *mark = &g_array_index(row->marks, struct mark, i);
		const double x = sheet_x(sheet, mark->time), after = x + 3 * RADIUS;
		const double next = i + 1 < row->marks->len ? sheet_x(sheet, mark[1].time)
							    : sheet->left + sheet->width;
		g_autofree char *tooltip = mark_words(sheet->timeline, mark, row->name);

		draw_mark(sheet, MARK_EVENT, x, y, tooltip);
		if (mark->count == 1 && next - after > LEAST_LABEL_ROOM)
			canvas_label(sheet->figure.canvas, pen, after, y, next - after - 3 * RADIUS,
				     mark->text);
	}
}

struct arrow {
	double x, from, to;
	bool has_source; /* on a row; otherwise the arrow is only a stub */
	bool by_interrupt;
};

static const struct row_place *
source_of(const struct sheet *sheet, const struct wakeup *wakeup)
{
	const struct timeline *timeline = sheet->timeline;

	/* Most wake-ups are by interrupts, and a line from a CPU would add only clutter. */
	if (wakeup->by_interrupt)
		return NULL;
	if (wakeup->from && wakeup->from != wakeup->to)
		return sheet_find_row(sheet, ROW_THREAD, (size_t)(wakeup->from - timeline->rows));
	for (size_t i = 0; i < timeline->cpu_count; i++)
		if (timeline->cpus[i].cpu == wakeup->cpu)
			return sheet_find_row(sheet, ROW_CPU, i);
	return NULL;
}

static struct arrow
arrow_for(const struct sheet *sheet, const struct wakeup *wakeup)
{
	const struct row_place *source = source_of(sheet, wakeup);
	const struct row_place *target =
		sheet_find_row(sheet, ROW_THREAD, (size_t)(wakeup->to - sheet->timeline->rows));
	const bool down = !source || source->main.y < target->main.y;
	struct arrow arrow = {
		.x = floor(sheet_x(sheet, wakeup->time)) + 0.5,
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
draw_arrow_ends(struct sheet *sheet, struct arrow arrow, const char *tooltip)
{
	const struct theme *theme = sheet->figure.theme;
	struct canvas *canvas = sheet->figure.canvas;
	const double back = arrow.from < arrow.to ? -ARROW_LENGTH : ARROW_LENGTH;
	const double half = back < 0 ? ARROW_HALF_WIDTH : -ARROW_HALF_WIDTH;
	const double outline[][2] = { { 0, 0 },
				      { -half, back },
				      { -half / 5, back },
				      { -half / 5, back * 2.2 },
				      { half / 5, back * 2.2 },
				      { half / 5, back },
				      { half, back } };

	/* A rim of paper keeps it clear of the bar that it points at. */
	trace_polygon(canvas, arrow.x, arrow.to, outline, G_N_ELEMENTS(outline));
	canvas_paint(canvas, (struct paint){ .colour = theme->paper, .stroke = 1 }, NULL);
	trace_polygon(canvas, arrow.x, arrow.to, outline, G_N_ELEMENTS(outline));
	if (arrow.has_source)
		canvas_circle(canvas, arrow.x, arrow.from, 1.8);
	canvas_paint(canvas,
		     (struct paint){ .colour = arrow.by_interrupt ? theme->inks[INK_SOFTIRQ]
								  : theme->text },
		     tooltip);
}

void
draw_wakeup_stems(struct sheet *sheet)
{
	const GArray *wakeups = sheet->timeline->wakeups;

	for (size_t i = 0; i < wakeups->len; i++) {
		const struct arrow arrow =
			arrow_for(sheet, &g_array_index(wakeups, struct wakeup, i));

		if (arrow.has_source) {
			canvas_move(sheet->figure.canvas, arrow.x, arrow.from);
			canvas_line(sheet->figure.canvas, arrow.x, arrow.to);
		}
	}
	canvas_paint(sheet->figure.canvas,
		     (struct paint){ .colour = sheet->figure.theme->text,
				     .stroke = 1,
				     .transparency = 0.55 },
		     NULL);
}

void
draw_wakeup_ends(struct sheet *sheet)
{
	const GArray *wakeups = sheet->timeline->wakeups;

	for (size_t i = 0; i < wakeups->len; i++) {
		const struct wakeup *wakeup = &g_array_index(wakeups, struct wakeup, i);
		const struct arrow arrow = arrow_for(sheet, wakeup);
		g_autofree char *tooltip = wakeup_words(sheet->timeline, wakeup);

		draw_arrow_ends(sheet, arrow, tooltip);
		sheet->features |= arrow.by_interrupt ? FEATURE_INTERRUPT_WAKEUP : FEATURE_WAKEUP;
	}
}

static struct box
add_entry(struct sheet *sheet, double width, const char *text)
{
	return legend_add(&sheet->figure, MARGIN, width, text);
}

/* `height` is the part of the swatch's that the bar has in a row. */
static void
explain_ink(struct sheet *sheet, enum ink ink, double height)
{
	if (!(sheet->inks & 1U << ink))
		return;

	struct box box = add_entry(sheet, SWATCH, ink_name(ink));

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
	struct box box = add_entry(sheet, SWATCH + 1, text);

	box.width /= 3;
	for (unsigned ink = 0; ink < 3; ink++, box.x += box.width)
		canvas_fill_box(sheet->figure.canvas, box, sheet_colour(sheet, ink));
}

static void
explain_arrow(struct sheet *sheet, const char *text, bool by_interrupt)
{
	const struct box box = add_entry(sheet, 5, text);

	draw_arrow_ends(sheet,
			(struct arrow){ box.x + 2.5, box.y, box.y + box.height, !by_interrupt,
					by_interrupt },
			NULL);
}

static void
explain_features(struct sheet *sheet)
{
	struct canvas *canvas = sheet->figure.canvas;
	const struct theme *theme = sheet->figure.theme;

	if (sheet->features & FEATURE_ASLEEP) {
		const struct box box = add_entry(
			sheet, SWATCH, sheet->timeline->has_wakeups ? "sleeping" : "off CPU");

		canvas_fill_box(canvas, (struct box){ box.x, box.y + 6, box.width, 1 },
				theme->rule);
	}
	if (sheet->features & FEATURE_BRIEF) {
		const struct box box = add_entry(sheet, 7, "too brief to draw");

		for (int i = 0; i < 3; i++)
			canvas_box(canvas, (struct box){ box.x + 3 * i, box.y + 5, 1, 3 });
		canvas_paint(canvas, (struct paint){ .colour = theme->rule }, NULL);
	}
	if (sheet->features & FEATURE_WAKEUP)
		explain_arrow(sheet, "woken by a thread", false);
	if (sheet->features & FEATURE_INTERRUPT_WAKEUP)
		explain_arrow(sheet, "woken by an interrupt", true);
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
			const struct box box = add_entry(sheet, 8, names[kind]);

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

		draw_state_swatch(sheet, add_entry(sheet, SWATCH, text), INK_STATE + i);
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
