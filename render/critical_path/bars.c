/* Draws the path's bars, and says on each what the thread did. */
#include <math.h>

#include "render/critical_path/path_figure.h"

#define LEAST_TOOLTIP_WIDTH 3

/* Whether nearly all of a thread's time in some state went to this. */
static bool
is_usual(const struct path *path, const struct activity *activity)
{
	return activity_equals(activity, &path->main->activity) &&
	       path->main->time > path->main_time - path->main_time / 10;
}

/* Whether a wait had other reasons too, besides that of this step. */
static bool
is_only_most(const struct path *path, const struct step *step, ticks total)
{
	return step->activity.state == STATE_RUNNABLE &&
	       range_length(step->range) < total - total / 50 &&
	       !(is_usual(path, &step->activity) &&
		 path->main->time >= path->main_time - path->main_time / 50);
}

/* Sets the words for a stretch: those of its longest step, if that is most of it. */
static void
describe_stretch(const struct path_figure *drawing, struct stretch stretch, GString *time,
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
			is_usual(rows->path, &longest->activity))) {
		append_activity(words, rows->path, longest->activity);
		g_string_append(words, is_only_most(rows->path, longest, total) ? ", mostly" : "");
	} else if (bare_states[stretch.state]) {
		g_string_append(words, bare_states[stretch.state]);
	} else {
		append_activity(words, rows->path, (struct activity){ .state = stretch.state });
	}
}

/* Centres a label over a box, and lets it overhang as far as the plot allows. Returns its place. */
static struct box
label_over(const struct path_figure *drawing, struct pen pen, struct box box, const char *text)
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
is_under_main_label(const struct path_figure *drawing, struct box box)
{
	const struct box label = drawing->main_label;

	return fabs(box.y - label.y) < ROW_HEIGHT / 2.0 && box.x < label.x + label.width &&
	       label.x < box.x + box.width;
}

static void
draw_stretch(struct path_figure *drawing, struct stretch stretch, bool is_main)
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

/* Says, above and below the main stretch, whom each thread slept on and who had the CPU. */
static void
label_chain(const struct path_figure *drawing, struct stretch main)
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

/* The main stretch goes first, as no other label may hide its own. */
void
draw_bars(struct path_figure *drawing, const GArray *stretches)
{
	const struct stretch *all = (const void *)stretches->data;
	const struct stretch *main = find_main_stretch(drawing, stretches);

	if (main) {
		draw_stretch(drawing, *main, true);
		label_chain(drawing, *main);
	}
	for (guint i = 0; i < stretches->len; i++)
		if (&all[i] != main)
			draw_stretch(drawing, all[i], false);
}
