#include "render/critical_path.h"

#include <math.h>

#include "lib/analysis/path/path_rows.h"
#include "render/axis.h"
#include "render/figure.h"
#include "render/timeline/text.h"

#define ROW_HEIGHT 46
#define AXIS_HEIGHT 22
#define BAR_HEIGHT 16
#define FADED_HEIGHT 8
#define FADED 0.3
#define TOTAL_WIDTH 62
#define GAP 10
#define LEAST_TOOLTIP_WIDTH 3
/* More wake-ups than this within CROWD_WIDTH pixels either way are drawn thin. */
#define CROWD 7
#define CROWD_WIDTH 50
#define NARROW_WIDTH 720
#define NOTHING SHOWN_STATES

struct drawing {
	struct figure figure;
	const struct path_rows *rows;
	const struct query *query;
	struct box plot;       /* it has a pixel for each column */
	unsigned states;       /* a bit for each that has been drawn */
	struct box main_label; /* which may be wider than its bar */
	bool has_jumps;
};

/* Neighbouring columns in which the path is mostly in one row and state. */
struct stretch {
	size_t from, to, row;
	unsigned state;
};

static const struct path_row *
row_at(const struct drawing *drawing, size_t index)
{
	return &g_array_index(drawing->rows->rows, struct path_row, index);
}

static double
middle_of(const struct drawing *drawing, size_t row)
{
	return drawing->plot.y + ((double)row + 0.5) * ROW_HEIGHT + 4;
}

static struct paint
paint_of(const struct theme *theme, unsigned state)
{
	static const uint8_t colours[SHOWN_STATES] = {
		[STATE_UNKNOWN] = COLOUR_UNKNOWN,
		[STATE_RUNNABLE] = COLOUR_RUNNABLE,
		[STATE_BLOCKED] = COLOUR_BLOCKED,
		[SHOWN_THROTTLED] = COLOUR_THROTTLED,
	};

	return (struct paint){ colours[state] || state == STATE_RUNNING
				       ? theme->colours[colours[state]]
				       : theme->quiet_text,
			       .hatched = state == STATE_UNKNOWN };
}

/* Returns the state with the most time, if that is more than `*most`, which it raises. */
static unsigned
main_state(const ticks times[SHOWN_STATES], ticks *most)
{
	unsigned main = NOTHING;

	for (unsigned state = 0; state < SHOWN_STATES; state++) {
		main = times[state] > *most ? state : main;
		*most = MAX(*most, times[state]);
	}
	return main;
}

static struct stretch
stretch_of_column(const struct drawing *drawing, size_t column)
{
	struct stretch stretch = { column, column + 1, 0, NOTHING };
	ticks most = 0;

	for (size_t row = 0; row < drawing->rows->rows->len; row++) {
		const unsigned state = main_state(row_at(drawing, row)->on_path[column], &most);

		if (state != NOTHING)
			stretch = (struct stretch){ column, column + 1, row, state };
	}
	return stretch;
}

static GArray *
find_stretches(const struct drawing *drawing)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct stretch));

	for (size_t column = 0; column < drawing->rows->scale.columns; column++) {
		const struct stretch next = stretch_of_column(drawing, column);
		struct stretch *last =
			all->len ? &g_array_index(all, struct stretch, all->len - 1) : NULL;

		/* A column may be shorter than a tick of the trace's clock. */
		if (last &&
		    (next.state == NOTHING || (next.row == last->row && next.state == last->state)))
			last->to = next.to;
		else if (next.state != NOTHING)
			g_array_append_val(all, next);
	}
	return all;
}

static struct box
box_of(const struct drawing *drawing, struct stretch stretch, double height)
{
	return (struct box){ drawing->plot.x + (double)stretch.from,
			     middle_of(drawing, stretch.row) - height / 2,
			     (double)(stretch.to - stretch.from), height };
}

/* Draws all that a thread did, faded. A sleep is only a line. */
static void
draw_faded(struct drawing *drawing, size_t index)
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
write_row_labels(struct drawing *drawing, size_t index)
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
	if (row->cause && row->cause != name_for("not yet forked"))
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

/* Whether nearly all of a thread's time in some state went to this. */
static bool
is_usual(const struct path *path, const struct activity *activity)
{
	return activity_equals(activity, &path->main->activity) &&
	       path->main->time > path->main_time - path->main_time / 10;
}

/* Sets the words for a stretch: those of its longest step, if that is most of it. */
static void
describe_stretch(const struct drawing *drawing, struct stretch stretch, GString *time,
		 GString *words)
{
	static const char *const bare_states[SHOWN_STATES] = {
		[STATE_RUNNABLE] = "waiting for a CPU", [SHOWN_THROTTLED] = "throttled"
	};
	const struct path_rows *rows = drawing->rows;
	const struct step *longest = NULL;
	ticks total = 0;

	for (size_t column = stretch.from - (stretch.from > 0);
	     column < MIN(stretch.to + 1, rows->scale.columns); column++) {
		const struct step *step = &rows->longest[column];

		total += row_at(drawing, stretch.row)->on_path[column][stretch.state];
		if (range_length(step->range) > (longest ? range_length(longest->range) : 0) &&
		    shown_state(&step->activity) == stretch.state &&
		    path_row_of(rows, step->activity.thread) == stretch.row)
			longest = step;
	}
	append_duration(time, total, drawing->query->hz);
	if (longest && (range_length(longest->range) > total - total / 4 ||
			is_usual(rows->path, &longest->activity)))
		append_activity(words, rows->path, longest->activity);
	else if (bare_states[stretch.state])
		g_string_append(words, bare_states[stretch.state]);
	else
		append_activity(words, rows->path, (struct activity){ .state = stretch.state });
}

/* Centres a label over a box, and lets it overhang as far as the plot allows. Returns its place. */
static struct box
label_over(const struct drawing *drawing, struct pen pen, struct box box, const char *text)
{
	const struct box plot = drawing->plot;
	const double width = MIN(font_width(pen.font, text) + 1, plot.width);
	const double x =
		CLAMP(box.x + (box.width - width) / 2, plot.x, plot.x + plot.width - width);
	const struct box taken = { x, box.y - 14, width, 13 };

	if (width > box.width)
		canvas_fill_box(drawing->figure.canvas, taken, drawing->figure.theme->background);
	canvas_label(drawing->figure.canvas, pen, x + width / 2, box.y - 8, width, text);
	return taken;
}

static bool
is_under_main_label(const struct drawing *drawing, struct box box)
{
	const struct box label = drawing->main_label;

	return fabs(box.y - label.y) < ROW_HEIGHT / 2.0 && box.x < label.x + label.width &&
	       label.x < box.x + box.width;
}

static void
draw_stretch(struct drawing *drawing, struct stretch stretch, bool is_main)
{
	const struct theme *theme = drawing->figure.theme;
	const struct box box = box_of(drawing, stretch, BAR_HEIGHT);
	const struct paint paint = paint_of(theme, stretch.state);
	const struct pen inside = { { 11, true },
				    paint.hatched ? theme->text : colour_for_text_on(paint.colour),
				    ANCHOR_MIDDLE };
	const struct pen above = { BODY_FONT, theme->text, ANCHOR_MIDDLE };
	g_autoptr(GString) time = g_string_new(NULL);
	g_autoptr(GString) words = g_string_new(NULL);

	describe_stretch(drawing, stretch, time, words);

	g_autofree char *tooltip = g_strdup_printf("%s for %s", words->str, time->str);

	canvas_box(drawing->figure.canvas, box);
	canvas_paint(drawing->figure.canvas, paint,
		     box.width >= LEAST_TOOLTIP_WIDTH ? tooltip : NULL);
	drawing->states |= 1U << stretch.state;
	if (font_width(above.font, words->str) > drawing->plot.width && is_main)
		g_string_replace(words, "waiting for a CPU behind", "behind", 1);
	if (is_main)
		drawing->main_label = label_over(drawing, above, box, words->str);
	if (font_width(inside.font, time->str) + 4 > box.width)
		return;
	canvas_label(drawing->figure.canvas, inside, box.x + box.width / 2, box.y + box.height / 2,
		     box.width, time->str);
	if (is_under_main_label(drawing, box))
		return;
	/* Its first word says the state. */
	if (font_width(above.font, words->str) > box.width - 4)
		g_string_truncate(words,
				  stretch.state == STATE_UNKNOWN ? 0 : strcspn(words->str, " "));
	canvas_label(drawing->figure.canvas, above, box.x + box.width / 2, box.y - 8, box.width - 4,
		     words->str);
}

static bool
has_run(const struct drawing *drawing, size_t column)
{
	const ticks *times = row_at(drawing, 0)->on_path[column];

	return times[STATE_RUNNING] || times[STATE_RUNNABLE];
}

/* Returns the widest stretch of the thread and state that the title names, or else NULL. */
static const struct stretch *
find_main_stretch(const struct drawing *drawing, const GArray *stretches)
{
	const struct activity *main = &drawing->rows->path->main->activity;
	const size_t row = path_row_of(drawing->rows, main->thread);
	const struct stretch *widest = NULL;

	for (guint i = 0; i < stretches->len; i++) {
		const struct stretch *it = &g_array_index(stretches, struct stretch, i);

		if (it->row == row && it->state == shown_state(main) &&
		    (!widest || it->to - it->from > widest->to - widest->from))
			widest = it;
	}
	return widest;
}

/* Says, above and below the main stretch, whom each thread slept on and who had the CPU. */
static void
label_chain(const struct drawing *drawing, struct stretch main)
{
	const struct path *path = drawing->rows->path;
	const struct link *chain = (const void *)path->chain->data;
	const struct step *step = &drawing->rows->longest[(main.from + main.to) / 2];
	const struct pen pen = { BODY_FONT, drawing->figure.theme->quiet_text, ANCHOR_MIDDLE };
	const bool is_by_chain = step->link == path->main_link && !path->chain_is_cut;

	for (size_t index = 0; index < drawing->rows->fixed; index++) {
		const struct path_row *row = row_at(drawing, index);
		const struct box box = box_of(
			drawing, (struct stretch){ main.from, main.to, index, 0 }, FADED_HEIGHT);
		g_autofree char *words = NULL;
		guint at = 0;

		while (at < path->chain->len && chain[at].thread != row->thread)
			at++;
		if (index == main.row)
			continue;
		if (row->thread == reason_thread(drawing->query, step->activity.reason) &&
		    !step->activity.cause)
			words = g_strdup("has the CPU");
		else if (is_by_chain && at + 1 < path->chain->len)
			words = g_strconcat(
				chain[at + 1].is_parent ? "not yet forked by " : "waits for ",
				query_thread_name(drawing->query, chain[at + 1].thread), NULL);
		if (words && font_width(pen.font, words) < box.width)
			label_over(drawing, pen, box, words);
	}
}

/* A line from one row to another. */
struct jump {
	double x;
	size_t from, to;
};

/* The path starts and ends at the subject if that was awake there, however briefly. */
static GArray *
find_jumps(const struct drawing *drawing, const GArray *stretches)
{
	const struct stretch *all = (const void *)stretches->data;
	GArray *jumps = g_array_new(FALSE, FALSE, sizeof(struct jump));

	for (guint i = 0; stretches->len && i <= stretches->len; i++) {
		const struct jump jump = { drawing->plot.x +
						   (double)(i ? all[i - 1].to : all[0].from),
					   i ? all[i - 1].row : 0,
					   i < stretches->len ? all[i].row : 0 };

		if (jump.from != jump.to && (i || has_run(drawing, 0)) &&
		    (i < stretches->len || has_run(drawing, all[i - 1].to - 1)))
			g_array_append_val(jumps, jump);
	}
	return jumps;
}

static bool
is_crowded(const GArray *jumps, guint index)
{
	const struct jump *all = (const void *)jumps->data;
	guint near = 0;

	for (guint i = index - MIN(index, CROWD); i < MIN(jumps->len, index + CROWD + 1); i++)
		near += fabs(all[i].x - all[index].x) <= CROWD_WIDTH;
	return near > CROWD;
}

/* Many bold lines would hide the rows. */
static void
draw_jumps(const struct drawing *drawing, const GArray *jumps, bool crowded)
{
	const struct theme *theme = drawing->figure.theme;

	for (guint i = 0; i < jumps->len; i++) {
		const struct jump jump = g_array_index(jumps, struct jump, i);

		if (is_crowded(jumps, i) != crowded)
			continue;
		canvas_move(drawing->figure.canvas, jump.x, middle_of(drawing, jump.from));
		canvas_line(drawing->figure.canvas, jump.x, middle_of(drawing, jump.to));
	}
	canvas_paint(drawing->figure.canvas,
		     (struct paint){ crowded ? theme->quiet_text : theme->text,
				     .stroke = crowded ? 0.6 : 2 },
		     NULL);
}

static void
draw_path(struct drawing *drawing)
{
	g_autoptr(GArray) stretches = find_stretches(drawing);
	g_autoptr(GArray) jumps = find_jumps(drawing, stretches);
	const struct stretch *all = (const void *)stretches->data;
	const struct stretch *main = find_main_stretch(drawing, stretches);

	draw_jumps(drawing, jumps, true);
	draw_jumps(drawing, jumps, false);
	drawing->has_jumps = jumps->len;
	if (main) {
		draw_stretch(drawing, *main, true);
		label_chain(drawing, *main);
	}
	for (guint i = 0; i < stretches->len; i++)
		if (&all[i] != main)
			draw_stretch(drawing, all[i], false);
}

static void
draw_legend(struct drawing *drawing)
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
draw_axis(struct drawing *drawing)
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

GString *
critical_path_draw(const struct path *path, GStrv answer, const struct style *style, GError **err)
{
	const double left = round(CLAMP(style->width * 0.14, 110, 190));
	const unsigned columns = style->width - (unsigned)left - MARGIN - TOTAL_WIDTH - GAP;
	g_autoptr(PathRows) rows = path_rows_new(path, columns, err);

	if (!rows)
		return NULL;

	struct drawing drawing = { figure_new(style), rows, .query = path->causes->query };
	g_autoptr(Canvas) canvas = drawing.figure.canvas;
	g_autoptr(GString) facts = g_string_new(NULL);
	g_autofree char *name = g_strjoinv(" ", answer);

	if (style->title)
		figure_title(&drawing.figure, TITLE_FONT, style->title);
	for (char **sentence = answer; *sentence; sentence++)
		figure_title(&drawing.figure,
			     style->title		   ? NAME_FONT
			     : style->width < NARROW_WIDTH ? PANEL_FONT
							   : TITLE_FONT,
			     *sentence);
	append_path_chain(facts, path);
	g_string_replace(facts, " -> ", " → ", 0);
	g_string_append_printf(facts, "%sthe critical path in %s", facts->len ? SEPARATOR : "",
			       drawing.query->name);
	if (drawing.query->caps->hides_interrupts && path->chain->len > 1)
		g_string_append(facts,
				SEPARATOR "interrupts are not all marked, so a waker may be false");
	figure_facts(&drawing.figure, facts->str, drawing.figure.theme->quiet_text);
	drawing.plot = (struct box){ left, drawing.figure.y + AXIS_HEIGHT + 4, columns,
				     rows->rows->len * ROW_HEIGHT + 4 };
	draw_axis(&drawing);
	for (size_t i = 0; i < rows->rows->len; i++) {
		draw_faded(&drawing, i);
		write_row_labels(&drawing, i);
	}
	draw_path(&drawing);
	drawing.figure.y = drawing.plot.y + drawing.plot.height + GAP;
	draw_legend(&drawing);
	return canvas_finish(canvas, drawing.figure.y + MARGIN / 2.0,
			     style->title ? style->title : name, facts->str, err);
}
