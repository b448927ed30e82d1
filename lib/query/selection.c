#include "lib/query/selection.h"

struct span_parts
span_parts_start(const struct selection *selection, const struct raw_span *span, bool at_every_move)
{
	const struct memberships *moves = selection_moves(selection, span->thread);

	return (struct span_parts){
		.whole = selection,
		.moves = moves,
		.next = membership_find(moves, MIN(span->whole.begin, span->whole.end)),
		.last = membership_find(moves, span->whole.end),
		.at_every_move = at_every_move,
		.selection = *selection,
	};
}

static bool
selects_next(const struct span_parts *parts)
{
	return selects_member(parts->whole, membership_at(parts->moves, parts->next)->member);
}

bool
span_parts_next(struct span_parts *parts)
{
	while (parts->next <= parts->last) {
		struct range range = membership_range(parts->moves, parts->next);

		parts->member = membership_at(parts->moves, parts->next)->member;
		parts->selected = selects_next(parts);
		while (++parts->next <= parts->last && !parts->at_every_move &&
		       selects_next(parts) == parts->selected)
			range.end = membership_range(parts->moves, parts->next).end;
		parts->selection.window = range_clip(range, parts->whole->window);
		if (range_length(parts->selection.window))
			return true;
	}
	return false;
}
