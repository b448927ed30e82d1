#include "render/critical_path.h"

#include <math.h>

#include "render/axis.h"
#include "render/critical_path/path_figure.h"
#include "render/timeline/text.h"

#define AXIS_HEIGHT 22
#define FADED 0.3
#define TOTAL_WIDTH 62
#define GAP 10
#define NARROW_WIDTH 720

/* Draws all that a thread did, faded. A sleep is only a line. */
static void
draw_faded(struct path_figure *drawing, size_t index)
{
	const struct path_row *row = row_at(drawing, index);
	const struct theme *theme = drawing->figure.theme;
	const size_t columns = drawing->rows->scale.columns;

	for (unsigned state = STATE_RUNNING; state < LIVE_STATES; state++) {
		const bool is_bar =
			state == STATE_RUNNING || state == STATE_RUNNABLE || state == STATE_BLOCKED;

		for (size_t from = 0, to = 0; from < columns; from = to = to + 1) {
			while (to < columns && main_state(row->in_all[to], &(ticks){ 0 }) == state)
				to++;
			if (to > from)
				canvas_box(drawing->figure.canvas,
					   box_of(drawing,
						  (struct stretch){ from, to, index, state },
						  is_bar ? FADED_HEIGHT : 2));
		}
		canvas_fill(drawing->figure.canvas,
			    colour_mix(theme->background, paint_of(theme, state).colour,
				       row->is_holder ? 2 * FADED : FADED),
			    NULL);
	}
}

static void
write_row_labels(struct path_figure *drawing, size_t index)
{
	const struct path_row *row = row_at(drawing, index);
	const struct path *path = drawing->rows->path;
	const struct theme *theme = drawing->figure.theme;
	const struct font font = { 12, row->thread == path->main->activity.thread };
	const double y = middle_of(drawing, index), x = drawing->plot.x - GAP;
	g_autoptr(GString) note = g_string_new(NULL);
	g_autofree char *time = duration_text(row->time, drawing->query->hz);
	g_autofree char *share =
		percent_text((double)row->time, (double)range_length(path->subject.range));
	char id[ID_TEXT_SIZE];

	if (row->thread)
		g_string_append(note, query_id_text(drawing->query, row->thread->id, id));
	if (row->cause)
		g_string_append_printf(note, ", in %s", name_text(row->cause));
	canvas_label(drawing->figure.canvas, (struct pen){ font, theme->text, ANCHOR_END }, x,
		     y - (note->len ? 7 : 0), x - MARGIN,
		     row->thread ? query_thread_name(drawing->query, row->thread)
				 : "other threads");
	canvas_label(drawing->figure.canvas,
		     (struct pen){ BODY_FONT, theme->quiet_text, ANCHOR_END }, x, y + 7, x - MARGIN,
		     note->str);
	if (!row->time)
		return;
	canvas_label(drawing->figure.canvas, (struct pen){ font, theme->text, ANCHOR_END },
		     drawing->figure.right, y - 7, TOTAL_WIDTH, time);
	canvas_label(drawing->figure.canvas,
		     (struct pen){ BODY_FONT, theme->quiet_text, ANCHOR_END },
		     drawing->figure.right, y + 7, TOTAL_WIDTH, share);
}

static void
draw_legend(struct path_figure *drawing)
{
	static const char *const names[SHOWN_STATES] = {
		"no data", "running", "waiting for a CPU", "asleep",
		"blocked", "stopped", "off the CPU",	   "throttled",
	};
	struct figure *figure = &drawing->figure;

	legend_begin(figure, MARGIN);
	for (unsigned state = 0; state < SHOWN_STATES; state++) {
		if (drawing->states >> state & 1) {
			canvas_box(figure->canvas, legend_add(figure, BAR_HEIGHT, names[state]));
			canvas_paint(figure->canvas, paint_of(figure->theme, state), NULL);
		}
	}
	if (drawing->has_jumps)
		canvas_fill_box(figure->canvas, legend_add(figure, 2, "one thread wakes another"),
				figure->theme->text);
	if (drawing->rows->rows->len == 1) {
		legend_end(figure);
		return;
	}

	const struct box box = legend_add(figure, BAR_HEIGHT, "faded: not on the path");

	canvas_fill_box(figure->canvas, (struct box){ box.x, box.y + 2, box.width, FADED_HEIGHT },
			colour_mix(figure->theme->background, figure->theme->colours[0], FADED));
	legend_end(figure);
}

static void
draw_axis(struct path_figure *drawing)
{
	const struct range window = drawing->rows->window;
	const struct theme *theme = drawing->figure.theme;
	const struct box plot = drawing->plot,
			 labels = { plot.x, plot.y - AXIS_HEIGHT, plot.width, AXIS_HEIGHT };
	g_autoptr(GArray) axis = axis_of_time(window.begin - query_extent(drawing->query).begin,
					      range_length(window), drawing->query->hz, plot.width);

	axis_label(drawing->figure.canvas, axis, labels, labels, theme->quiet_text);
	axis_grid(drawing->figure.canvas, axis, plot, theme->grid);
	canvas_label(drawing->figure.canvas,
		     (struct pen){ BODY_FONT, theme->quiet_text, ANCHOR_END },
		     drawing->figure.right, plot.y - AXIS_HEIGHT / 2.0, TOTAL_WIDTH, "on path");
}

static char *
path_facts(const struct path *path)
{
	const struct query *query = path->causes->query;
	GString *facts = g_string_new(NULL);

	append_path_chain(facts, path);
	g_string_replace(facts, " -> ", " → ", 0);
	g_string_append_printf(facts, "%sthe critical path in %s", facts->len ? SEPARATOR : "",
			       query->name);
	if (query->caps->hides_interrupts && path->chain->len > 1)
		g_string_append(facts,
				SEPARATOR "interrupts are not all marked, so a waker may be false");
	return g_string_free(facts, FALSE);
}

static void
write_heading(struct figure *figure, GStrv answer, const struct style *style, const char *facts)
{
	const struct font font = style->title		       ? NAME_FONT
				 : style->width < NARROW_WIDTH ? PANEL_FONT
							       : TITLE_FONT;

	if (style->title)
		figure_title(figure, TITLE_FONT, style->title);
	for (char **sentence = answer; *sentence; sentence++)
		figure_title(figure, font, *sentence);
	figure_facts(figure, facts, figure->theme->quiet_text);
}

GString *
critical_path_draw(const struct path *path, GStrv answer, const struct style *style, GError **err)
{
	const double left = round(CLAMP(style->width * 0.14, 110, 190));
	const unsigned columns = style->width - (unsigned)left - MARGIN - TOTAL_WIDTH - GAP;
	g_autoptr(PathRows) rows = path_rows_new(path, columns, err);

	if (!rows)
		return NULL;

	struct path_figure drawing = { figure_new(style), rows, .query = path->causes->query };
	g_autoptr(Canvas) canvas = drawing.figure.canvas;
	g_autoptr(GArray) stretches = find_stretches(&drawing);
	g_autofree char *facts = path_facts(path);
	g_autofree char *name = g_strjoinv(" ", answer);

	write_heading(&drawing.figure, answer, style, facts);
	drawing.plot = (struct box){ left, drawing.figure.y + AXIS_HEIGHT + 4, columns,
				     rows->rows->len * ROW_HEIGHT + 4 };
	draw_axis(&drawing);
	for (size_t i = 0; i < rows->rows->len; i++) {
		draw_faded(&drawing, i);
		write_row_labels(&drawing, i);
	}
	draw_jumps(&drawing, stretches);
	draw_bars(&drawing, stretches);
	drawing.figure.y = drawing.plot.y + drawing.plot.height + GAP;
	draw_legend(&drawing);
	return canvas_finish(canvas, drawing.figure.y + MARGIN / 2.0,
			     style->title ? style->title : name, facts, err);
}
