/* Drawing spans into a timeline's lanes. */
#include "lib/analysis/timeline/builder.h"
#include "lib/analysis/timeline/labels.h"

#define TYPES_ON_THREAD_ROWS                                                                       \
	(TYPE(STATE_UNKNOWN) | TYPE(STATE_RUNNING) | TYPE(STATE_RUNNABLE) | TYPE(STATE_BLOCKED) |  \
	 TYPE(SPAN_IN_KERNEL))
#define TYPES_ON_CPU_ROWS (TYPE(SPAN_BUSY) | TYPE(SPAN_NO_DATA) | TYPES_OF_INTERRUPTS)
#define TYPES_DRAWN (TYPES_ON_THREAD_ROWS | TYPES_ON_CPU_ROWS)

/*
 * Where a thread's span goes. Which thread comes next cannot be predicted, so it is quicker to look
 * that up, and to sum even what nobody wants, than to branch.
 */
struct sink {
	struct lane *lane;
	bool keeps_pieces;
	enum colour_index colour_index;
};

struct row_sinks {
	struct sink of_type[SPAN_TYPES];
};

/* Returns the lane of a CPU's row that a slice or an interrupt goes to, and sets its colour. */
static inline struct lane *
cpu_lane(struct filling *filling, const struct raw_span *span, enum colour_index *colour_index)
{
	static const uint8_t colours[SPAN_TYPES] = { [SPAN_NO_DATA] = COLOUR_UNKNOWN,
						     [SPAN_HARDIRQ] = COLOUR_HARDIRQ,
						     [SPAN_SOFTIRQ] = COLOUR_SOFTIRQ };
	const uint16_t row = filling->row_of_cpu[span->cpu];

	*colour_index = colours[span->type] ? colours[span->type]
					    : role_at(filling, span->thread).colour_index;
	if (G_UNLIKELY(row == NO_ROW || span->flags & SPAN_NESTED))
		return &filling->nowhere;
	return TYPES_OF_INTERRUPTS & TYPE(span->type) ? &filling->timeline->cpus[row].interrupts
						      : &filling->timeline->cpus[row].slices;
}

static void
add_to_cpu_row(struct filling *filling, const struct span *span)
{
	enum colour_index colour_index;
	struct lane *lane = cpu_lane(filling, span->raw, &colour_index);
	struct piece *piece = lane == &filling->nowhere
				      ? NULL
				      : lane_add(lane, &filling->scale, colour_index, span->seen);

	if (!piece)
		return;
	piece->whole = span->whole;
	piece->cpu = span->cpu;
	if (span->type == SPAN_BUSY) {
		piece->name = query_thread_name(filling->query, span->thread);
		piece->id = thread_id_text(filling->query, span->thread);
	} else if (span->type != SPAN_NO_DATA) {
		piece->name = interrupt_name(&span->detail->of.interrupt);
	}
}

static void
add_to_thread_row(struct filling *filling, const struct span *span)
{
	const uint16_t row = role_of(filling, span->thread).row;
	const struct sink *sink = &filling->sinks[row].of_type[span->type];
	const bool waits = span->type == STATE_RUNNABLE;
	struct piece *piece = NULL;

	if (waits)
		pour(filling, &filling->timeline->queue, COLOUR_RUNNABLE, span->seen);
	if (sink->keeps_pieces && range_length(span->seen) >= filling->least_piece)
		piece = lane_add(sink->lane, &filling->scale, sink->colour_index, span->seen);
	else
		pour(filling, sink->lane, sink->colour_index, span->seen);
	if (piece) {
		piece->whole = span->whole;
		piece->cpu = waits && span->flags & (SPAN_MIGRATED | SPAN_RUNQUEUE_UNKNOWN)
				     ? NO_CPU
				     : span->cpu;
		piece->name =
			span_waker(span) ? waker_name(filling->query, span_waker(span)) : NULL;
	}
	if (filling->timeline->is_close_up && row)
		close_up_take(filling, &filling->timeline->rows[row - 1], span);
}

static void
on_span(void *filling, const struct span *span)
{
	(TYPES_ON_CPU_ROWS & TYPE(span->type) ? add_to_cpu_row : add_to_thread_row)(filling, span);
}

static inline void
sum_short_span(struct filling *filling, const struct scale *scale, const struct raw_span *span)
{
	const place from = scale_place(scale, span->whole.begin),
		    to = scale_place(scale, span->whole.end);
	const struct role role = role_at(filling, span->thread);
	const struct sink *sink = &filling->sinks[role.row].of_type[span->type];

	lane_pour(sink->lane, scale, sink->colour_index, from, to);
	if (span->type == STATE_RUNNABLE) {
		if (G_LIKELY(role.selected))
			lane_pour(&filling->timeline->queue, scale, COLOUR_RUNNABLE, from, to);
	} else if ((TYPES_ON_CPU_ROWS | TYPE(SPAN_RUN)) & TYPE(span->type)) {
		enum colour_index colour_index;
		struct lane *lane = cpu_lane(filling, span, &colour_index);

		lane_pour(lane, scale, colour_index, from, to);
	}
}

/* In a long trace nearly every span is too short to be a piece, and needs no more than summing. */
__attribute__((flatten)) static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	struct filling *filling = self;
	const struct selection *selection = query_selection(filling->query);
	const struct range window = selection->window;
	const ticks least =
		selection->cpus || filling->timeline->is_close_up ? 0 : filling->least_piece;
	const type_set wanted = TYPES_DRAWN | TYPE(SPAN_RUN) | TYPE(SPAN_EVENT);
	const struct scale scale = filling->scale;

	for (const struct raw_span *span = batch->spans, *end = span + batch->count; span < end;
	     span++) {
		if (!(wanted & TYPE(span->type)))
			continue;
		if (G_LIKELY(range_length(span->whole) < least && span->type != SPAN_EVENT) &&
		    lies_within(span->whole, window))
			sum_short_span(filling, &scale, span);
		else
			observe_one(observer, filling->query, batch, (size_t)(span - batch->spans));
	}
}

/* `row` is NULL for the threads that have none. */
static struct row_sinks
sinks_for(struct filling *filling, struct thread_row *row)
{
	const bool alone = row && row->threads == 1;
	struct row_sinks sinks;

	for (size_t type = 0; type < SPAN_TYPES; type++)
		sinks.of_type[type] = (struct sink){ .lane = &filling->nowhere };
	if (alone)
		sinks.of_type[STATE_UNKNOWN] = (struct sink){ &row->running, true, COLOUR_UNKNOWN };
	if (row) {
		sinks.of_type[STATE_RUNNING] = sinks.of_type[SPAN_RUN] =
			(struct sink){ &row->running, alone, row->colour_index };
		sinks.of_type[STATE_RUNNABLE] =
			(struct sink){ &row->stalls, alone, COLOUR_RUNNABLE };
		sinks.of_type[STATE_BLOCKED] = (struct sink){ &row->stalls, alone, COLOUR_BLOCKED };
		sinks.of_type[SPAN_IN_KERNEL] = (struct sink){ &row->kernel, alone, COLOUR_KERNEL };
	}
	return sinks;
}

struct row_sinks *
row_sinks_new(struct filling *filling)
{
	const struct timeline *timeline = filling->timeline;
	struct row_sinks *sinks = g_new(struct row_sinks, timeline->row_count + 1);

	filling->least_piece =
		filling->scale.least_piece < COLUMN ? 0 : timeline->length / filling->scale.columns;
	for (size_t i = 0; i <= timeline->row_count; i++)
		sinks[i] = sinks_for(filling, i ? &timeline->rows[i - 1] : NULL);
	return sinks;
}

static void
on_event(void *self, const struct observed_event *observed)
{
	struct filling *filling = self;
	const struct event *event = observed->event;

	if (event->kind == EVENT_MIGRATE)
		close_up_take_migration(filling, row_of(filling, observed->other), event);
	if (event->kind == EVENT_ENTITY_STATE)
		entities_take(filling->entities, observed);
	notes_take(filling->notes, event, observed->task, row_of(filling, observed->task));
}

static kind_set
kinds_drawn(const struct timeline_request *request)
{
	return notes_kinds(request) | KIND(EVENT_ENTITY_STATE) | KIND(EVENT_MIGRATE);
}

struct observer
timeline_observer(const struct timeline_request *request)
{
	struct observer observer = { .needs = NEEDS_INTERRUPTS | NEEDS_WAKERS | NEEDS_IN_KERNEL |
					      (request->grouping == UNIT_PROCESS ? NEEDS_PROCESSES
										 : 0) };

	/* To mark events by name takes every event, and another pass is quicker than a log of
	 * those. */
	if (!request->marks) {
		observer.payloads = timeline_payloads(request);
		observer.log =
			(struct log_needs){ TYPES_DRAWN | TYPE(SPAN_RUN), kinds_drawn(request),
					    request->columns, .every_detail = request->keeps_all };
	}
	return observer;
}

struct observer
filling_observer(struct filling *filling, const struct timeline_request *request)
{
	struct observer observer = timeline_observer(request);

	observer.self = filling;
	observer.types = TYPES_DRAWN;
	observer.kinds = observer.log.kinds = kinds_drawn(request);
	observer.payloads = timeline_payloads(request);
	observer.scope = ANY_EVENT;
	observer.log.every_detail |= filling->timeline->is_close_up;
	observer.on_batch = on_batch;
	observer.on_span = on_span;
	observer.on_event = on_event;
	return observer;
}
