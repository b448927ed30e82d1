/* Draws the lines that join the bars of a path, one for each wake-up. */
#include <math.h>

#include "render/critical_path/path_figure.h"

/* More wake-ups than this within CROWD_WIDTH pixels either way are drawn thin. */
#define CROWD 7
#define CROWD_WIDTH 50
#define SUBJECT_ROW 0

/* A line from one row to another. */
struct jump {
	double x;
	size_t from, to;
};

static bool
subject_is_awake(const struct path_figure *drawing, size_t column)
{
	const ticks *times = row_at(drawing, SUBJECT_ROW)->on_path[column];

	return times[STATE_RUNNING] || times[STATE_RUNNABLE] || times[SHOWN_THROTTLED];
}

static void
add_jump(GArray *jumps, const struct path_figure *drawing, size_t column, size_t from, size_t to)
{
	const struct jump jump = { drawing->plot.x + (double)column, from, to };

	if (from != to)
		g_array_append_val(jumps, jump);
}

/* The path starts and ends at the subject if that was awake there, however briefly. */
static GArray *
find_jumps(const struct path_figure *drawing, const GArray *stretches)
{
	GArray *jumps = g_array_new(FALSE, FALSE, sizeof(struct jump));

	if (!stretches->len)
		return jumps;

	const struct stretch *first = (const void *)stretches->data;
	const struct stretch *last = first + stretches->len - 1;

	if (subject_is_awake(drawing, 0))
		add_jump(jumps, drawing, first->from, SUBJECT_ROW, first->row);
	for (const struct stretch *stretch = first; stretch < last; stretch++)
		add_jump(jumps, drawing, stretch->to, stretch->row, stretch[1].row);
	if (subject_is_awake(drawing, last->to - 1))
		add_jump(jumps, drawing, last->to, last->row, SUBJECT_ROW);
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
stroke_jumps(const struct path_figure *drawing, const GArray *jumps, bool crowded)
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

void
draw_jumps(struct path_figure *drawing, const GArray *stretches)
{
	g_autoptr(GArray) jumps = find_jumps(drawing, stretches);

	stroke_jumps(drawing, jumps, true);
	stroke_jumps(drawing, jumps, false);
	drawing->has_jumps = jumps->len;
}
