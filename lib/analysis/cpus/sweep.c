#include "lib/analysis/cpus/sweep.h"

#include "lib/base/pipeline.h"

/* The edges that one block has let the sweep pass. */
struct passed {
	struct edge *edges;
	size_t count, capacity;
};

struct sweep {
	const struct selection *selection;
	const struct sweeper *sweeper;
	struct edge *ahead; /* a heap, with the latest first */
	size_t ahead_count, ahead_capacity;
	/* One core gives these out, in turn, while another sorts the next block's. */
	struct passed passed[PIPELINE_MAX_WORKERS], filling;
	size_t filled, given;
};

struct swept_span {
	struct edge end;
	ticks begin;
	bool is_late; /* it was logged after spans that end later */
};

static inline void
push(struct sweep *sweep, struct edge edge)
{
	if (G_UNLIKELY(sweep->ahead_count == sweep->ahead_capacity)) {
		sweep->ahead_capacity = 2 * sweep->ahead_capacity + 1;
		sweep->ahead = g_renew(struct edge, sweep->ahead, sweep->ahead_capacity);
	}

	struct edge *heap = sweep->ahead;
	size_t at = sweep->ahead_count++;

	for (; at > 0 && heap[(at - 1) / 2].time < edge.time; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = edge;
}

static inline struct edge
pop(struct sweep *sweep)
{
	struct edge *heap = sweep->ahead;
	const size_t count = --sweep->ahead_count;
	const struct edge top = heap[0], last = heap[count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += (heap[child + 1].time > heap[child].time) & (child + 1 < count);
		if (heap[child].time <= last.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return top;
}

/* Takes the next buffer, with room for what is ahead and both edges of so many more spans. */
static void
begin_passing(struct sweep *sweep, size_t spans)
{
	struct passed *passed = &sweep->passed[sweep->filled % PIPELINE_MAX_WORKERS];
	const size_t most = sweep->ahead_count + 2 * spans;

	if (passed->capacity < most)
		passed->edges = g_renew(struct edge, passed->edges, passed->capacity = 2 * most);
	sweep->filling = (struct passed){ passed->edges, 0, passed->capacity };
}

static void
end_passing(struct sweep *sweep)
{
	sweep->passed[sweep->filled++ % PIPELINE_MAX_WORKERS] = sweep->filling;
}

static void
give_passed(void *self)
{
	struct sweep *sweep = self;
	const struct passed *passed = &sweep->passed[sweep->given++ % PIPELINE_MAX_WORKERS];

	if (passed->count)
		sweep->sweeper->on_edges(sweep->sweeper->self, passed->edges, passed->count);
}

static inline void
pass(struct sweep *sweep, struct edge edge)
{
	sweep->filling.edges[sweep->filling.count++] = edge;
}

static inline void
sweep_back_to(struct sweep *sweep, ticks time)
{
	while (sweep->ahead_count && sweep->ahead[0].time >= time)
		pass(sweep, pop(sweep));
}

/* Which spans are wanted cannot be predicted, so each is listed, and some are overwritten. */
static size_t
list_spans(const struct sweep *sweep, const struct span_batch *batch, ticks latest,
	   struct swept_span *list)
{
	const type_set types = sweep->sweeper->types,
		       of_any_thread = types & ~sweep->sweeper->if_selected;
	size_t count = 0;

	for (const struct raw_span *span = batch->spans; span < batch->spans + batch->count;
	     span++) {
		struct range whole = span->whole;

		if (count_earlier_queues(batch, span))
			whole.begin = span[-1].whole.end;

		const struct range seen = range_clip(whole, sweep->selection->window);
		const type_set wanted_types =
			selects_thread_at(sweep->selection, span->thread, span->whole.end)
				? types
				: of_any_thread;
		const bool wanted = (wanted_types >> span->type) & (range_length(seen) > 0) &
				    !(span->flags & SPAN_OFFLINE);

		list[count] = (struct swept_span){
			{ seen.end, span->thread, span->cpu, span->type, 1 },
			seen.begin,
			seen.end < latest,
		};
		latest = MAX(latest, seen.end * wanted);
		count += wanted;
	}
	return count;
}

static void
sweep_block(void *self, const struct span_batch *batch, ticks latest_before)
{
	struct sweep *sweep = self;
	g_autofree struct swept_span *list = g_new(struct swept_span, batch->count + 1);
	const ticks latest = MIN(latest_before, sweep->selection->window.end);

	begin_passing(sweep, batch->count);
	for (size_t count = list_spans(sweep, batch, latest, list); count--;) {
		const struct edge end = list[count].end;

		if (list[count].is_late) {
			push(sweep, end);
		} else {
			sweep_back_to(sweep, end.time);
			pass(sweep, end);
		}
		push(sweep, (struct edge){ list[count].begin, end.thread, end.cpu, end.type, -1 });
	}
	end_passing(sweep);
}

static bool
touches_window(void *sweep, struct range covered)
{
	return range_length(range_clip(covered, ((const struct sweep *)sweep)->selection->window));
}

bool
sweep_backwards(const struct query *query, const struct sweeper *sweeper, GError **err)
{
	struct sweep sweep = { &query->selection, .sweeper = sweeper };
	const struct log_reader reader = { &sweep,	sweeper->types,	   touches_window,
					   sweep_block, .backwards = true, give_passed };
	const bool was_read = span_log_read(query->log, &reader, err);

	begin_passing(&sweep, 0);
	sweep_back_to(&sweep, 0);
	end_passing(&sweep);
	give_passed(&sweep);
	for (size_t i = 0; i < PIPELINE_MAX_WORKERS; i++)
		g_free(sweep.passed[i].edges);
	g_free(sweep.ahead);
	return was_read;
}
