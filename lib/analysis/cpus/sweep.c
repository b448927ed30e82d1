#include "lib/analysis/cpus/sweep.h"

#include "lib/base/pipeline.h"
#include "lib/query/span_list.h"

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

static inline struct range
swept_part(const struct sweep *sweep, const struct span_batch *batch, const struct raw_span *span)
{
	struct range whole = span->whole;

	if (span->flags & SPAN_OFFLINE ||
	    (!selects_thread_at(sweep->selection, span->thread, whole.end) &&
	     sweep->sweeper->if_selected & TYPE(span->type)))
		return (struct range){ 0 };
	if (count_earlier_queues(batch, span))
		whole.begin = span[-1].whole.end;
	return range_clip(whole, sweep->selection->window);
}

static size_t
find_swept(const struct sweep *sweep, const struct span_batch *batch, ticks latest,
	   struct swept_span *swept)
{
	struct span_list list;
	size_t count = 0;

	for (size_t first = 0; first < batch->count; first += SPANS_IN_A_LIST) {
		list_spans(&list, batch, first, sweep->sweeper->types);
		for (size_t i = 0; i < list.count; i++) {
			const struct raw_span *span = list.spans[i];
			const struct range seen = swept_part(sweep, batch, span);

			if (!range_length(seen))
				continue;
			swept[count++] = (struct swept_span){
				{ seen.end, seen.begin, span->thread, span->cpu, span->type, 1 },
				seen.end < latest,
			};
			latest = MAX(latest, seen.end);
		}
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
	for (size_t count = find_swept(sweep, batch, latest, list); count--;) {
		const struct edge end = list[count].end;

		if (list[count].is_late) {
			push(sweep, end);
		} else {
			sweep_back_to(sweep, end.time);
			pass(sweep, end);
		}
		if (!(sweep->sweeper->ends_only & TYPE(end.type)))
			push(sweep, (struct edge){ end.begin, end.begin, end.thread, end.cpu,
						   end.type, -1 });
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
