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
cpu_lane(struct builder *builder, const struct raw_span *span, enum colour_index *colour_index)
{
	static const uint8_t colours[SPAN_TYPES] = { [SPAN_NO_DATA] = COLOUR_UNKNOWN,
						     [SPAN_HARDIRQ] = COLOUR_HARDIRQ,
						     [SPAN_SOFTIRQ] = COLOUR_SOFTIRQ };
	const uint16_t row = builder->row_of_cpu[span->cpu];

	*colour_index = colours[span->type] ? colours[span->type]
					    : role_at(builder, span->thread).colour_index;
	if (G_UNLIKELY(row == NO_ROW || span->flags & SPAN_NESTED))
		return &builder->nowhere;
	return TYPES_OF_INTERRUPTS & TYPE(span->type) ? &builder->timeline->cpus[row].interrupts
						      : &builder->timeline->cpus[row].slices;
}

static void
add_to_cpu_row(struct builder *builder, const struct span *span)
{
	enum colour_index colour_index;
	struct lane *lane = cpu_lane(builder, span->raw, &colour_index);
	struct piece *piece = lane == &builder->nowhere
				      ? NULL
				      : lane_add(lane, &builder->scale, colour_index, span->seen);

	if (!piece)
		return;
	piece->whole = span->whole;
	piece->cpu = span->cpu;
	if (span->type == SPAN_BUSY) {
		piece->name = query_thread_name(builder->query, span->thread);
		piece->id = thread_id_text(builder->query, span->thread);
	} else if (span->type != SPAN_NO_DATA) {
		piece->name = interrupt_name(&span->detail->of.interrupt);
	}
}

static void
add_to_thread_row(struct builder *builder, const struct span *span)
{
	const uint16_t row = role_of(builder, span->thread).row;
	const struct sink *sink = &builder->sinks[row].of_type[span->type];
	const bool waits = span->type == STATE_RUNNABLE;
	struct piece *piece = NULL;

	if (waits)
		accumulate(builder, &builder->timeline->queue, COLOUR_RUNNABLE, span->seen);
	if (sink->keeps_pieces && range_length(span->seen) >= builder->least_piece)
		piece = lane_add(sink->lane, &builder->scale, sink->colour_index, span->seen);
	else
		accumulate(builder, sink->lane, sink->colour_index, span->seen);
	if (piece) {
		piece->whole = span->whole;
		piece->cpu = waits && span->flags & (SPAN_MIGRATED | SPAN_RUNQUEUE_UNKNOWN)
				     ? NO_CPU
				     : span->cpu;
		piece->name =
			span_waker(span) ? waker_name(builder->query, span_waker(span)) : NULL;
	}
	if (builder->timeline->is_close_up && row)
		close_up_take(builder, &builder->timeline->rows[row - 1], span);
}

static void
on_span(void *builder, const struct span *span)
{
	(TYPES_ON_CPU_ROWS & TYPE(span->type) ? add_to_cpu_row : add_to_thread_row)(builder, span);
}

static inline void
sum_short_span(struct builder *builder, const struct scale *scale, const struct raw_span *span)
{
	const place from = scale_place(scale, span->whole.begin),
		    to = scale_place(scale, span->whole.end);
	const struct role role = role_at(builder, span->thread);
	const struct sink *sink = &builder->sinks[role.row].of_type[span->type];

	lane_accumulate(sink->lane, scale, sink->colour_index, from, to);
	if (span->type == STATE_RUNNABLE) {
		if (G_LIKELY(role.selected))
			lane_accumulate(&builder->timeline->queue, scale, COLOUR_RUNNABLE, from,
					to);
	} else if ((TYPES_ON_CPU_ROWS | TYPE(SPAN_RUN)) & TYPE(span->type)) {
		enum colour_index colour_index;
		struct lane *lane = cpu_lane(builder, span, &colour_index);

		lane_accumulate(lane, scale, colour_index, from, to);
	}
}

/* In a long trace nearly every span is too short to be a piece, and needs no more than summing. */
__attribute__((flatten)) static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	struct builder *builder = self;
	const struct selection *selection = &builder->query->selection;
	const struct range window = selection->window;
	const ticks least =
		selection->cpus || builder->timeline->is_close_up ? 0 : builder->least_piece;
	const type_set wanted = TYPES_DRAWN | TYPE(SPAN_RUN) | TYPE(SPAN_EVENT);
	const struct scale scale = builder->scale;

	for (const struct raw_span *span = batch->spans, *end = span + batch->count; span < end;
	     span++) {
		if (!(wanted & TYPE(span->type)))
			continue;
		if (G_LIKELY(range_length(span->whole) < least && span->type != SPAN_EVENT) &&
		    lies_within(span->whole, window))
			sum_short_span(builder, &scale, span);
		else
			observe_one(observer, builder->query, batch, (size_t)(span - batch->spans));
	}
}

/* `row` is NULL for the threads that have none. */
static struct row_sinks
sinks_for(struct builder *builder, struct thread_row *row)
{
	const bool alone = row && row->threads == 1;
	struct row_sinks sinks;

	for (size_t type = 0; type < SPAN_TYPES; type++)
		sinks.of_type[type] = (struct sink){ .lane = &builder->nowhere };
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
row_sinks_new(struct builder *builder)
{
	const struct timeline *timeline = builder->timeline;
	struct row_sinks *sinks = g_new(struct row_sinks, timeline->row_count + 1);

	builder->least_piece =
		builder->scale.least_piece < COLUMN ? 0 : timeline->length / builder->scale.columns;
	for (size_t i = 0; i <= timeline->row_count; i++)
		sinks[i] = sinks_for(builder, i ? &timeline->rows[i - 1] : NULL);
	return sinks;
}

static void
on_event(void *self, const struct observed_event *observed)
{
	struct builder *builder = self;
	const struct event *event = observed->event;

	if (event->kind == EVENT_MIGRATE)
		close_up_take_migration(builder, row_of(builder, observed->other), event);
	if (event->kind == EVENT_ENTITY_STATE)
		entities_take(builder->entities, observed);
	annotations_take(builder->annotations, event, observed->task,
			 row_of(builder, observed->task));
}

static kind_set
kinds_drawn(const struct timeline_request *request)
{
	return annotations_kinds(request) | KIND(EVENT_ENTITY_STATE) | KIND(EVENT_MIGRATE);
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
builder_observer(struct builder *builder, const struct timeline_request *request)
{
	struct observer observer = timeline_observer(request);

	observer.self = builder;
	observer.types = TYPES_DRAWN;
	observer.kinds = observer.log.kinds = kinds_drawn(request);
	observer.payloads = timeline_payloads(request);
	observer.scope = ANY_EVENT;
	observer.log.every_detail |= builder->timeline->is_close_up;
	observer.on_batch = on_batch;
	observer.on_span = on_span;
	observer.on_event = on_event;
	return observer;
}
