/* Reduces a path to one row and state for each column. */
#include "render/critical_path/path_figure.h"

unsigned
main_state(const ticks times[SHOWN_STATES], ticks *most)
{
	unsigned main = NO_STATE;

	for (unsigned state = 0; state < SHOWN_STATES; state++) {
		main = times[state] > *most ? state : main;
		*most = MAX(*most, times[state]);
	}
	return main;
}

static struct stretch
stretch_of_column(const struct path_figure *drawing, size_t column)
{
	struct stretch stretch = { column, column + 1, 0, NO_STATE };
	ticks most = 0;

	for (size_t row = 0; row < drawing->rows->rows->len; row++) {
		const unsigned state = main_state(row_at(drawing, row)->on_path[column], &most);

		if (state != NO_STATE)
			stretch = (struct stretch){ column, column + 1, row, state };
	}
	return stretch;
}

GArray *
find_stretches(const struct path_figure *drawing)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct stretch));

	for (size_t column = 0; column < drawing->rows->scale.columns; column++) {
		const struct stretch next = stretch_of_column(drawing, column);
		struct stretch *last =
			all->len ? &g_array_index(all, struct stretch, all->len - 1) : NULL;

		/* A column may be shorter than a tick of the trace's clock. */
		if (last && (next.state == NO_STATE ||
			     (next.row == last->row && next.state == last->state)))
			last->to = next.to;
		else if (next.state != NO_STATE)
			g_array_append_val(all, next);
	}
	return all;
}

const struct stretch *
find_main_stretch(const struct path_figure *drawing, const GArray *stretches)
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
