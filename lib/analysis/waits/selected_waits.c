#include "lib/analysis/waits/selected_waits.h"

struct walk {
	const struct selection *selection;
	struct reason_sweep *sweep;
	wait_tagger *tag_of;
	void *self;
};

static bool
reaches_window(void *self, struct range covered)
{
	return covered.end >= ((const struct walk *)self)->selection->window.begin;
}

static inline void
add_wait(const struct walk *walk, const struct span_batch *batch, const struct raw_span *wait)
{
	const uint32_t tag = walk->tag_of(walk->self, wait, &batch->details[wait - batch->spans]);

	if (G_LIKELY(!selection_moves(walk->selection, wait->thread))) {
		reason_sweep_add_logged(walk->sweep, batch, wait, walk->selection->window, tag);
		return;
	}
	for (struct span_parts parts = span_parts_start(walk->selection, wait, true);
	     span_parts_next(&parts);)
		if (parts.selected)
			reason_sweep_add_logged(walk->sweep, batch, wait, parts.selection.window,
						tag);
}

__attribute__((flatten)) static void
on_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	const struct walk *walk = self;

	for (const struct raw_span *span = batch->spans + batch->count; span-- > batch->spans;) {
		if (span->type != STATE_RUNNABLE)
			reason_sweep_take(walk->sweep, batch, span);
		else if (selects_place(walk->selection, span->whole, span->cpu) &&
			 selects_thread(walk->selection, span->thread))
			add_wait(walk, batch, span);
	}
}

bool
sweep_selected_waits(const struct query *query, struct reason_sink sink, wait_tagger *tag_of,
		     GError **err)
{
	g_autoptr(ReasonSweep) sweep = reason_sweep_new(query, sink);
	struct walk walk = { &query->selection, sweep, tag_of, sink.self };

	if (!span_log_read(
		    query->log,
		    &(struct log_reader){ &walk, ~(type_set)0, reaches_window, on_block, true },
		    err))
		return false;
	reason_sweep_finish(sweep);
	return true;
}
