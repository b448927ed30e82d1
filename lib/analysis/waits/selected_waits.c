#include "lib/analysis/waits/selected_waits.h"

#include "lib/base/error.h"

/* Each slice counts for each waiter apart, so the work is bounded: a queue about 500 deep. */
#define FREE_PARTS 5000000
#define PARTS_PER_SLICE 512

struct walk {
	const struct selection *selection;
	struct reason_sweep *sweep;
	wait_tagger *tag_of; /* may be NULL */
	bool by_queue;
	struct reason_sink sink;
	uint64_t parts, slices; /* so far; interrupts count as slices */
};

static void
count_part(void *self, const struct waiter *waiter, struct range range, struct reason reason,
	   size_t count)
{
	struct walk *walk = self;

	walk->parts++;
	walk->sink.on_reason(walk->sink.self, waiter, range, reason, count);
}

static bool
is_too_deep(const struct walk *walk)
{
	return walk->parts > FREE_PARTS + PARTS_PER_SLICE * walk->slices;
}

static bool
reaches_window(void *self, struct range covered)
{
	return covered.end >= ((const struct walk *)self)->selection->window.begin;
}

static inline void
add_wait(const struct walk *walk, const struct span_batch *batch, const struct raw_span *wait)
{
	const uint32_t tag =
		walk->tag_of ? walk->tag_of(walk->sink.self, wait, logged_detail(batch, wait)) : 0;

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

static inline bool
selects_wait(const struct walk *walk, const struct span_batch *batch, const struct raw_span *wait)
{
	return (selects_place(walk->selection, wait->whole, wait->cpu) ||
		(walk->by_queue && selects_earlier_queue(walk->selection, batch, wait))) &&
	       selects_thread(walk->selection, wait->thread);
}

__attribute__((flatten)) static void
on_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	struct walk *walk = self;

	for (const struct raw_span *span = batch->spans + batch->count;
	     !is_too_deep(walk) && span-- > batch->spans;) {
		walk->slices += TYPES_OF_REASONS >> span->type & 1;
		if (span->type != STATE_RUNNABLE)
			reason_sweep_take(walk->sweep, batch, span);
		else if (selects_wait(walk, batch, span))
			add_wait(walk, batch, span);
	}
}

static bool
sweep_log(const struct query *query, struct walk walk, GError **err)
{
	g_autoptr(ReasonSweep) sweep = walk.sweep = reason_sweep_new(
		query, (struct reason_sink){ &walk, count_part, walk.sink.joins_waiters });

	walk.selection = &query->selection;
	if (walk.by_queue)
		reason_sweep_select_queues(sweep);
	if (!span_log_read(query->log,
			   &(struct log_reader){ &walk, ~(type_set)0, reaches_window, on_block,
						 .backwards = true, .kinds = KINDS_OF_REASONS },
			   err))
		return false;
	if (is_too_deep(&walk))
		return fail(err, "the run queues are too long to pair each waiter with each thread "
				 "that ran; choose fewer threads with --thread, --pid or --cgroup, "
				 "or leave out any --by");
	reason_sweep_finish(sweep);
	return true;
}

bool
sweep_selected_waits(const struct query *query, struct reason_sink sink, wait_tagger *tag_of,
		     GError **err)
{
	return sweep_log(query, (struct walk){ .tag_of = tag_of, .sink = sink }, err);
}

bool
sweep_selected_queues(const struct query *query, struct reason_sink sink, GError **err)
{
	return sweep_log(query, (struct walk){ .by_queue = true, .sink = sink }, err);
}
