#include "lib/analysis/waits/reason_sweep.h"

#include "lib/analysis/waits/waiter_index.h"
#include "lib/analysis/waits/waiter_queue.h"
#include "lib/sched/cgroups.h"

/* One switch ends far fewer slices than this. */
#define MAX_EARLY_SLICES 1024
/* Keeping a waiter in an index costs about as much as searching through this many. */
#define SEARCHES_PER_WAITER 64
/* Each real-time priority is a rank, and all fair threads share one. */
#define RANK_UNKNOWN (PRIORITY_FAIR + 1)
#define RANKS (RANK_UNKNOWN + 1)

/* Something that a CPU was doing, back to `begin`. */
struct layer {
	ticks begin;
	uint64_t by;
};

/*
 * The model emits some spans late, so they are met too soon: the parts of a preempted soft
 * interrupt, and all but the last of the slices that one switch ends.
 */
struct early_span {
	struct range range;
	uint64_t by;
	priority prio;
	bool is_slice;
};

struct runqueue {
	ticks cursor;			/* all that is later has been given out */
	struct waiter_queue waiters;	/* at the cursor, by their starts */
	struct waiter_queue earlier;	/* that end before the cursor, by their ends */
	size_t waiting;			/* at the cursor */
	size_t waiting_with[RANKS];	/* by rank_of() */
	uint64_t ranks[RANKS / 64 + 1]; /* a bit for each that has a waiter */
	struct layer slice, idle_state, interrupts[MAX_NESTED_INTERRUPTS];
	priority slice_prio;
	unsigned depth;
	GQueue early; /* the latest first */
};

struct reason_sweep {
	const struct query *query;
	struct reason_sink sink;
	struct range known; /* where the log has every slice */
	const struct gaps *suspends;
	struct runqueue *cpus;
	size_t cpu_count;
	const bool *selected_queues; /* a flag for each CPU; NULL selects all */
	uint64_t added, searched;    /* waiters, so far */
	struct waiter_index *index;  /* NULL until searching has cost more than it would */
};

struct reason_sweep *
reason_sweep_new(const struct query *query, struct reason_sink sink)
{
	struct reason_sweep *sweep = g_new(struct reason_sweep, 1);
	const size_t cpus = query_cpu_count(query);

	*sweep = (struct reason_sweep){ query,
					sink,
					range_clip(query_extent(query),
						   sched_coverage(query->sched)->window),
					sched_suspends(query->sched),
					g_new(struct runqueue, cpus + 1),
					.cpu_count = cpus };
	for (size_t cpu = 0; cpu < cpus; cpu++)
		sweep->cpus[cpu] = (struct runqueue){ TICKS_MAX, .slice.begin = TICKS_MAX,
						      .idle_state.begin = TICKS_MAX };
	return sweep;
}

void
reason_sweep_select_queues(struct reason_sweep *sweep)
{
	sweep->selected_queues = sweep->query->selection.cpus;
}

void
reason_sweep_free(struct reason_sweep *sweep)
{
	for (size_t cpu = 0; cpu < sweep->cpu_count; cpu++) {
		waiter_queue_clear(&sweep->cpus[cpu].waiters);
		waiter_queue_clear(&sweep->cpus[cpu].earlier);
		g_queue_clear_full(&sweep->cpus[cpu].early, g_free);
	}
	waiter_index_free(sweep->index);
	g_free(sweep->cpus);
	g_free(sweep);
}

static inline priority
rank_of(priority prio)
{
	return prio == PRIORITY_UNKNOWN ? RANK_UNKNOWN : MIN(prio, PRIORITY_FAIR);
}

static inline void
count_waiter(struct runqueue *queue, const struct waiter *waiter, size_t change)
{
	const unsigned rank = rank_of(waiter->prio);
	const size_t before = queue->waiting_with[rank];

	queue->waiting += change;
	queue->waiting_with[rank] += change;
	queue->ranks[rank / 64] ^= (uint64_t)(!before != !(before + change)) << rank % 64;
}

static inline void
begin_waiting(struct runqueue *queue, struct waiter waiter)
{
	count_waiter(queue, &waiter, 1);
	waiter_queue_push(&queue->waiters, (struct waiter_entry){ waiter.range.begin, waiter });
}

/* `reason` is by the CPU's thread, if its kind is unknown. */
static inline struct reason
reason_for(const struct runqueue *queue, struct reason reason, const struct waiter *waiter)
{
	const priority own = rank_of(waiter->prio), other = rank_of(queue->slice_prio);

	if (reason.kind == REASON_UNKNOWN && reason.by && MAX(own, other) != RANK_UNKNOWN)
		reason.kind = other < own   ? REASON_HIGHER
			      : other > own ? REASON_LOWER
					    : REASON_SHARED;
	return reason;
}

/* Neighbouring ranks mostly have one reason, and are given out together. */
static void
give_out_by_rank(const struct reason_sink *sink, const struct runqueue *queue, struct range range,
		 struct reason reason)
{
	struct waiter first = { 0 };
	struct reason last = reason;
	size_t count = 0;

	for (unsigned word = 0; word < G_N_ELEMENTS(queue->ranks); word++) {
		for (uint64_t left = queue->ranks[word]; left; left &= left - 1) {
			const unsigned rank = 64 * word + (unsigned)__builtin_ctzll(left);
			const struct waiter any = { .prio = rank == RANK_UNKNOWN ? PRIORITY_UNKNOWN
										 : (priority)rank };
			const struct reason own = reason_for(queue, reason, &any);

			if (count && own.kind != last.kind) {
				sink->on_reason(sink->self, &first, range, last, count);
				count = 0;
			}
			first.prio = count ? first.prio : any.prio;
			last = own;
			count += queue->waiting_with[rank];
		}
	}
	sink->on_reason(sink->self, &first, range, last, count);
}

static inline void
give_out(const struct reason_sweep *sweep, const struct runqueue *queue, struct range range,
	 struct reason reason)
{
	const struct reason_sink *sink = &sweep->sink;

	if (sink->joins_waiters && queue->waiting_with[PRIORITY_FAIR] == queue->waiting) {
		const struct waiter any = { .prio = PRIORITY_FAIR };

		sink->on_reason(sink->self, &any, range, reason_for(queue, reason, &any),
				queue->waiting);
		return;
	}
	if (sink->joins_waiters) {
		give_out_by_rank(sink, queue, range, reason);
		return;
	}
	for (size_t i = 0; i < waiter_queue_count(&queue->waiters); i++) {
		const struct waiter *waiter = &waiter_queue_at(&queue->waiters, i)->waiter;

		sink->on_reason(sink->self, waiter, range, reason_for(queue, reason, waiter), 1);
	}
}

/* Returns what the CPU was doing just before the cursor, and raises `*from` to when that began. */
static inline struct reason
top_layer(const struct reason_sweep *sweep, struct runqueue *queue, ticks *from)
{
	const struct layer *layer = &queue->idle_state;
	enum reason_kind kind = REASON_IDLE;

	while (queue->depth && queue->interrupts[queue->depth - 1].begin >= queue->cursor)
		queue->depth--;
	if (queue->depth) {
		layer = &queue->interrupts[queue->depth - 1];
		kind = REASON_INTERRUPT;
	} else if (queue->slice.begin < queue->cursor) {
		layer = &queue->slice;
		kind = REASON_UNKNOWN;
	} else if (layer->begin >= queue->cursor) {
		return (struct reason){ sweep->query->has_events[queue - sweep->cpus]
						? REASON_IDLE
						: REASON_UNKNOWN,
					0 };
	}
	*from = MAX(*from, layer->begin);
	return (struct reason){ kind, layer->by };
}

static inline struct waiter
pop_waiter(const struct reason_sweep *sweep, struct waiter_queue *from, bool is_done)
{
	struct waiter waiter = waiter_queue_pop(from).waiter;

	if (G_UNLIKELY(sweep->index))
		waiter.prio = waiter_index_take(sweep->index, waiter, is_done);
	return waiter;
}

/* Moves the cursor back through a time in which no wait ends. */
static inline void
sweep_waiters(const struct reason_sweep *sweep, struct runqueue *queue, ticks to)
{
	while (waiter_queue_count(&queue->waiters) && queue->cursor > to) {
		ticks from = MAX(to, waiter_queue_peek(&queue->waiters)->time);

		if (from < queue->cursor) {
			const struct reason reason = top_layer(sweep, queue, &from);

			give_out(sweep, queue, (struct range){ from, queue->cursor }, reason);
		}
		queue->cursor = from;
		while (waiter_queue_count(&queue->waiters) &&
		       waiter_queue_peek(&queue->waiters)->time >= from) {
			const struct waiter waiter = pop_waiter(sweep, &queue->waiters, true);

			count_waiter(queue, &waiter, SIZE_MAX);
		}
	}
	queue->cursor = MIN(queue->cursor, to);
}

G_GNUC_NO_INLINE static void
begin_earlier_waits(const struct reason_sweep *sweep, struct runqueue *queue, ticks to)
{
	while (waiter_queue_count(&queue->earlier) &&
	       waiter_queue_peek(&queue->earlier)->time >= to) {
		sweep_waiters(sweep, queue, waiter_queue_peek(&queue->earlier)->time);
		begin_waiting(queue, pop_waiter(sweep, &queue->earlier, false));
	}
}

/* Moves the cursor back, where no span that is still to be met ends after `to`. */
static inline void
sweep_layers(const struct reason_sweep *sweep, struct runqueue *queue, ticks to)
{
	if (G_UNLIKELY(waiter_queue_count(&queue->earlier)))
		begin_earlier_waits(sweep, queue, to);
	sweep_waiters(sweep, queue, to);
}

static void
push_interrupt(struct runqueue *queue, struct layer interrupt)
{
	while (queue->depth && queue->interrupts[queue->depth - 1].begin >= queue->cursor)
		queue->depth--;
	if (queue->depth < MAX_NESTED_INTERRUPTS)
		queue->interrupts[queue->depth++] = interrupt;
}

static inline void
set_slice(struct runqueue *queue, struct early_span slice)
{
	if (G_UNLIKELY(slice.range.begin >= queue->slice.begin))
		return;
	queue->slice = (struct layer){ slice.range.begin, slice.by };
	queue->slice_prio = slice.prio;
}

G_GNUC_NO_INLINE static void
sweep_early_spans(const struct reason_sweep *sweep, struct runqueue *queue, ticks to)
{
	const struct early_span *next;

	while ((next = g_queue_peek_head(&queue->early)) && next->range.end >= to) {
		sweep_layers(sweep, queue, next->range.end);
		if (next->is_slice)
			set_slice(queue, *next);
		else
			push_interrupt(queue, (struct layer){ next->range.begin, next->by });
		g_free(g_queue_pop_head(&queue->early));
	}
}

static inline void
sweep_to(const struct reason_sweep *sweep, struct runqueue *queue, ticks to)
{
	if (G_UNLIKELY(queue->early.length))
		sweep_early_spans(sweep, queue, to);
	sweep_layers(sweep, queue, to);
}

/* Keeps a span until the sweep comes to its end. */
G_GNUC_NO_INLINE static void
keep_early(const struct reason_sweep *sweep, struct runqueue *queue, struct early_span span)
{
	GList *later = queue->early.tail;

	while (later && ((const struct early_span *)later->data)->range.end < span.range.end)
		later = later->prev;
	g_queue_insert_after(&queue->early, later, g_memdup2(&span, sizeof(span)));
	if (span.is_slice && queue->early.length > MAX_EARLY_SLICES)
		sweep_to(sweep, queue,
			 ((const struct early_span *)g_queue_peek_head(&queue->early))->range.end);
}

/* Such a span is emitted with its part after the suspend. */
static inline bool
ends_at_suspend(const struct reason_sweep *sweep, const struct raw_span *span)
{
	return G_UNLIKELY(sweep->suspends->count) &&
	       gaps_overlap(sweep->suspends,
			    (struct range){ span->whole.end, span->whole.end + 1 });
}

static void
give_out_one(const struct reason_sweep *sweep, const struct waiter *waiter, struct range part,
	     struct reason reason)
{
	part = range_clip(part, waiter->range);
	if (range_length(part))
		sweep->sink.on_reason(sweep->sink.self, waiter, part, reason, 1);
}

/* Gives out the parts that need no sweep, or can have none, and returns what is left. */
G_GNUC_NO_INLINE static struct range
give_out_edges(const struct reason_sweep *sweep, struct waiter waiter, ticks throttled_until)
{
	const struct reason unknown = { REASON_UNKNOWN, 0 };
	const ticks cursor = waiter.cpu < sweep->cpu_count ? sweep->cpus[waiter.cpu].cursor : 0;
	const ticks begin = MAX(throttled_until, sweep->known.begin);
	const ticks end = MAX(begin, MIN(cursor, sweep->known.end));

	/* Each part goes to the cgroup that the thread was in then. */
	for (struct range part = { waiter.range.begin, 0 };
	     part.begin < MIN(throttled_until, waiter.range.end); part.begin = part.end) {
		const struct memberships *moves = waiter.thread->cgroups;

		part.end =
			MIN(throttled_until,
			    moves ? membership_range(moves, membership_find(moves, part.begin)).end
				  : TICKS_MAX);
		give_out_one(sweep, &waiter, part,
			     reason_of_throttling(waiter.thread, waiter.prio, part.begin));
	}
	give_out_one(sweep, &waiter, (struct range){ throttled_until, begin }, unknown);
	give_out_one(sweep, &waiter, (struct range){ end, TICKS_MAX }, unknown);
	return range_clip(waiter.range, (struct range){ begin, end });
}

void
reason_sweep_add(struct reason_sweep *sweep, struct waiter waiter, ticks throttled_until)
{
	if (G_UNLIKELY(waiter.cpu >= sweep->cpu_count ||
		       waiter.range.begin < MAX(throttled_until, sweep->known.begin) ||
		       waiter.range.end > MIN(sweep->cpus[waiter.cpu].cursor, sweep->known.end)))
		waiter.range = give_out_edges(sweep, waiter, throttled_until);
	if (!range_length(waiter.range))
		return;

	struct runqueue *queue = &sweep->cpus[waiter.cpu];

	sweep->added++;
	if (G_UNLIKELY(sweep->index))
		waiter_index_add(sweep->index, waiter);
	if (waiter.range.end == queue->cursor)
		begin_waiting(queue, waiter);
	else
		waiter_queue_push(&queue->earlier,
				  (struct waiter_entry){ waiter.range.end, waiter });
}

void
reason_sweep_add_logged(struct reason_sweep *sweep, const struct span_batch *batch,
			const struct raw_span *wait, struct range wanted, uint32_t tag)
{
	const ticks until = throttled_until(wait, &batch->details[wait - batch->spans]);
	const bool is_placed = !(wait->flags & SPAN_RUNQUEUE_UNKNOWN);
	const struct span span = { wait->whole, .raw = wait,
				   .cpu = is_placed ? wait->cpu : CPU_NONE,
				   .earlier_queues =
					   is_placed ? count_earlier_queues(batch, wait) : 0 };
	const struct thread *thread = sched_thread(sweep->query->sched, wait->thread);

	/* An open wait may end early, where its CPU's recording does. */
	if (span.cpu < sweep->cpu_count && !(wait->flags & SPAN_OPEN) &&
	    !ends_at_suspend(sweep, wait))
		sweep_to(sweep, &sweep->cpus[span.cpu], wait->whole.end);
	for (size_t i = 0; i <= span.earlier_queues; i++) {
		const struct queued part = span_queued(&span, i);

		if (G_UNLIKELY(sweep->selected_queues) && part.cpu != CPU_NONE &&
		    !sweep->selected_queues[part.cpu])
			continue;
		reason_sweep_add(sweep,
				 (struct waiter){ range_clip(part.range, wanted), thread, tag,
						  wait->prio, part.cpu },
				 until);
	}
}

static size_t
count_all_waiters(const struct runqueue *queue)
{
	return queue->waiting + waiter_queue_count(&queue->earlier);
}

/* Those at the cursor come first, and then the earlier ones. */
static struct waiter *
waiter_at(const struct runqueue *queue, size_t i)
{
	return i < queue->waiting ? &waiter_queue_at(&queue->waiters, i)->waiter
				  : &waiter_queue_at(&queue->earlier, i - queue->waiting)->waiter;
}

static void
index_waiters(struct reason_sweep *sweep)
{
	sweep->index = waiter_index_new(sched_thread_count(sweep->query->sched));
	for (size_t cpu = 0; cpu < sweep->cpu_count; cpu++)
		for (size_t i = 0; i < count_all_waiters(&sweep->cpus[cpu]); i++)
			waiter_index_add(sweep->index, *waiter_at(&sweep->cpus[cpu], i));
}

static void
restore_priority(struct runqueue *queue, struct waiter *waiter, const struct event *event)
{
	const size_t waits = waiter->range.end >= queue->cursor;

	if (waiter->range.begin >= event->time)
		return;
	count_waiter(queue, waiter, -waits);
	waiter->prio = event->priority.old_prio;
	count_waiter(queue, waiter, waits);
}

/* Before it inherited a priority, or gave one up, a thread had the old one. */
static void
take_priority(struct reason_sweep *sweep, const struct event *event, uint32_t thread)
{
	for (struct runqueue *queue = sweep->cpus; queue < sweep->cpus + sweep->cpu_count;
	     queue++) {
		if (count_all_waiters(queue))
			sweep_to(sweep, queue, event->time);
		if (queue->slice.by == thread + 1U && queue->slice.begin < event->time)
			queue->slice_prio = event->priority.old_prio;

		const size_t count = sweep->index ? 0 : count_all_waiters(queue);

		for (size_t i = 0; i < count; i++) {
			struct waiter *waiter = waiter_at(queue, i);

			if (waiter->thread->index == thread)
				restore_priority(queue, waiter, event);
		}
		sweep->searched += count;
	}
	if (sweep->index && thread < sweep->index->threads)
		for (const GSList *copy = sweep->index->of_thread[thread]; copy; copy = copy->next)
			restore_priority(&sweep->cpus[((struct waiter *)copy->data)->cpu],
					 copy->data, event);
	/* A sink that takes waiters one by one costs as much as the search anyway. */
	if (!sweep->index && sweep->sink.joins_waiters &&
	    sweep->searched > SEARCHES_PER_WAITER * sweep->added)
		index_waiters(sweep);
}

static void
take_interrupt(struct reason_sweep *sweep, struct runqueue *queue, const struct raw_span *span,
	       const struct span_detail *detail)
{
	const struct early_span interrupt = {
		span->whole,
		.by = span->flags & SPAN_NO_DETAIL ? 0 : interrupt_value(detail->of.interrupt)
	};

	if (span->flags & SPAN_PREEMPTED) {
		keep_early(sweep, queue, interrupt);
		return;
	}
	sweep_to(sweep, queue, span->whole.end);
	push_interrupt(queue, (struct layer){ span->whole.begin, interrupt.by });
}

static inline void
take_slice(const struct reason_sweep *sweep, struct runqueue *queue, const struct raw_span *span)
{
	const struct early_span slice = { span->whole,
					  span->type == SPAN_NO_DATA ? 0 : span->thread + 1U,
					  span->prio, true };

	if (G_UNLIKELY(span->type == SPAN_NO_DATA || ends_at_suspend(sweep, span))) {
		keep_early(sweep, queue, slice);
		return;
	}
	sweep_to(sweep, queue, span->whole.end);
	set_slice(queue, slice);
}

void
reason_sweep_take(struct reason_sweep *sweep, const struct span_batch *batch,
		  const struct raw_span *span)
{
	const struct span_detail *detail = &batch->details[span - batch->spans];

	if (G_UNLIKELY(span->type == SPAN_EVENT) && detail->of.event->kind == EVENT_PRIORITY)
		take_priority(sweep, detail->of.event, detail->of.other);
	if (!(TYPES_OF_REASONS & TYPE(span->type)) || span->cpu >= sweep->cpu_count)
		return;

	struct runqueue *queue = &sweep->cpus[span->cpu];

	if (G_UNLIKELY(TYPES_OF_INTERRUPTS & TYPE(span->type))) {
		take_interrupt(sweep, queue, span, detail);
	} else if (G_UNLIKELY(span->type == SPAN_IDLE_STATE)) {
		sweep_to(sweep, queue, span->whole.end);
		queue->idle_state = (struct layer){ span->whole.begin, span->idle_state + 1U };
	} else {
		take_slice(sweep, queue, span);
	}
}

void
reason_sweep_finish(struct reason_sweep *sweep)
{
	for (size_t cpu = 0; cpu < sweep->cpu_count; cpu++)
		sweep_to(sweep, &sweep->cpus[cpu], 0);
}
