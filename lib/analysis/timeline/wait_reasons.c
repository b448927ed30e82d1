#include "lib/analysis/timeline/builder.h"
#include "lib/analysis/waits/main_reasons.h"

/* A narrower piece has no tooltip. */
#define LEAST_COLUMNS 2

struct piece_place {
	struct lane *lane;
	size_t index;
};

static struct piece *
piece_at(struct piece_place where)
{
	return &g_array_index(where.lane->pieces, struct piece, where.index);
}

void
wait_reasons_add(struct builder *builder, struct lane *lane, const struct span *span)
{
	const struct piece_place where = { lane, lane_piece_count(lane) - 1 };
	const struct piece *piece = piece_at(where);

	if (piece->to - piece->from < LEAST_COLUMNS * builder->scale.least_piece)
		return;
	if (!builder->waits) {
		builder->waits = waits_new();
		builder->wait_pieces = g_array_new(FALSE, FALSE, sizeof(where));
	}

	/* A picture's log has only the window. */
	const struct wait wait = wait_of(span, range_clip(piece->whole, span->seen));

	g_array_append_val(builder->waits, wait);
	g_array_append_val(builder->wait_pieces, where);
}

bool
wait_reasons_finish(const struct builder *builder, GError **err)
{
	const struct query *query = builder->query;
	const GArray *waits = builder->waits, *pieces = builder->wait_pieces;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!waits || !query->log ||
	    !span_log_holds(query->log, &(struct log_needs){ .types = TYPES_OF_REASONS &
								      ~TYPE(SPAN_IDLE_STATE) }))
		return true;

	g_autofree struct main_reason *mains =
		main_reasons_find(query, (const void *)waits->data, waits->len, err);

	for (size_t i = 0; mains && i < waits->len; i++) {
		struct piece *piece = piece_at(g_array_index(pieces, struct piece_place, i));

		append_main_reason(g_string_truncate(text, 0), query, mains[i],
				   piece->colour_index == COLOUR_THROTTLED
					   ? mains[i].time
					   : range_length(piece->whole));
		piece->id = text->len ? text_intern(text->str) : NULL;
	}
	return mains;
}
