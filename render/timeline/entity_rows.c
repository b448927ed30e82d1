/* The rows of a statemap's entities. */
#include "render/timeline/band.h"
#include "render/timeline/layout.h"
#include "render/timeline/legend.h"
#include "render/timeline/margins.h"
#include "render/timeline/rows.h"
#include "render/timeline/text.h"

static double
window_columns(const struct timeline *timeline)
{
	return (double)scale_place(&timeline->scale, timeline->window.end) / COLUMN;
}

/*
 * Returns a column's state: first the one that rows are sorted by, then those with the most time.
 * Returns NULL after the last.
 */
static const struct state_colour *
state_for_column(const struct timeline *timeline, size_t column)
{
	for (size_t i = 0; i < timeline->state_count; i++) {
		const struct state_colour *state = &timeline->states[i];
		size_t rank = 0;

		for (size_t j = 0; j < timeline->state_count && state != timeline->sort_state;
		     j++) {
			const struct state_colour *other = &timeline->states[j];

			rank += other == timeline->sort_state || other->time > state->time ||
				(other->time == state->time && j < i);
		}
		if (rank == column)
			return state;
	}
	return NULL;
}

/* The names of states are long and alike, so a column's title is the state's colour. */
static void
write_state_share(struct draw_context *context, const struct row_layout *where, size_t column,
		  const struct state_colour *state)
{
	const struct timeline *timeline = context->timeline;
	const struct lane *lane = &timeline->entities[where->index].states;
	const unsigned colour_index = COLOUR_STATE + (unsigned)(state - timeline->states);
	const double known =
		window_columns(timeline) - lane_total(lane, &timeline->scale, COLOUR_UNKNOWN);
	const double end = context->left + context->width + (double)(column + 1) * STAT_WIDTH;

	if (where->index == 0)
		draw_state_swatch(
			context,
			(struct box){ end - 2 * MARGIN_SWATCH,
				      where->whole.y - (HEADING_HEIGHT + MARGIN_SWATCH) / 2.0,
				      2 * MARGIN_SWATCH, MARGIN_SWATCH },
			colour_index);
	write_stat(context, where, column,
		   percent_text(lane_total(lane, &timeline->scale, colour_index), known));
}

void
draw_entity(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	const struct entity_row *row = &timeline->entities[where->index];
	const bool is_number = row->name[strspn(row->name, G_CSET_DIGITS)] == '\0';
	g_autofree char *name = is_number && timeline->entity_kind
					? g_strjoin(" ", timeline->entity_kind, row->name, NULL)
					: g_strdup(row->name);
	g_autofree char *subject = subject_text(name, row->description);

	band_paint(context, &(struct band){ .lane = &row->states,
					    .box = where->main,
					    .subject = subject,
					    .coarse = true,
					    .labelled = true });
	write_name(context, where, name);
	for (size_t i = 0; i < MIN(stat_columns(context), timeline->state_count); i++)
		write_state_share(context, where, i, state_for_column(timeline, i));
}
