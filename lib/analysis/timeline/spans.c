/* Drawing spans into a timeline's lanes. */
#include "lib/analysis/timeline/builder.h"
#include "lib/analysis/timeline/labels.h"

#define TYPES_ON_THREAD_ROWS                                                                       \
	(TYPE(STATE_UNKNOWN) | TYPE(STATE_RUNNING) | TYPE(STATE_RUNNABLE) | TYPE(STATE_BLOCKED) |  \
	 TYPE(SPAN_IN_KERNEL))
#define TYPES_ON_CPU_ROWS (TYPE(SPAN_BUSY) | TYPE(SPAN_NO_DATA) | TYPES_OF_INTERRUPTS)
#define TYPES_DRAWN (TYPES_ON_THREAD_ROWS | TYPES_ON_CPU_ROWS)

/* A slice takes its thread's colour. */
static void
add_to_cpu_row(struct builder *builder, const struct span *span)
{
	const uint16_t number = builder->row_of_cpu[MIN(span->cpu, MAX_CPUS)];

	if (!number || span->flags & SPAN_NESTED)
		return;

	const enum colour_index colour_index = span->type != SPAN_BUSY
						       ? colour_on_cpu_row(span->type)
					       : span->thread && span->thread_selected
						       ? role_of(builder, span->thread).colour_index
						       : COLOUR_OTHER;
	struct piece *piece =
		lane_add(cpu_row_lane(&builder->timeline->cpus[number - 1], colour_index),
			 &builder->scale, colour_index, span->seen);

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

/* Returns the new piece, if the span's row keeps it as one. */
static struct piece *
add_to_sink(struct builder *builder, struct sink sink, const struct span *span, struct range whole)
{
	const struct range seen = range_clip(whole, span->seen);
	struct piece *piece = NULL;

	if (span->type == STATE_RUNNABLE)
		accumulate(builder, &builder->timeline->queue,
			   sink.colour_index == COLOUR_THROTTLED ? COLOUR_THROTTLED
								 : COLOUR_RUNNABLE,
			   seen);
	if (sink.keeps_pieces && range_length(seen) >= builder->least_piece)
		piece = lane_add(sink.lane, &builder->scale, sink.colour_index, seen);
	else
		accumulate(builder, sink.lane, sink.colour_index, seen);
	if (piece) {
		piece->whole = whole;
		piece->cpu = span->type == STATE_RUNNABLE &&
					     span->flags & (SPAN_MIGRATED | SPAN_RUNQUEUE_UNKNOWN)
				     ? CPU_NONE
				     : span->cpu;
		piece->name = span_waker(span) && whole.begin == span->whole.begin
				      ? waker_name(builder->query, span_waker(span))
				      : NULL;
	}
	return piece;
}

static void
add_to_thread_row(struct builder *builder, const struct span *span)
{
	const uint16_t row = role_of(builder, span->thread).row;
	const struct sink sink = builder->sinks[row].of_type[span->type];
	const struct range rest = { throttled_until(span->raw, span->detail), span->whole.end };

	if (rest.begin > span->whole.begin) {
		const struct sink throttled = { sink.lane, COLOUR_THROTTLED,
						.keeps_pieces = sink.keeps_pieces };

		if (add_to_sink(builder, throttled, span,
				(struct range){ span->whole.begin, rest.begin }))
			wait_reasons_add(builder, sink.lane, span);
	}
	if (add_to_sink(builder, sink, span, rest) && span->type == STATE_RUNNABLE)
		wait_reasons_add(builder, sink.lane, span);
	if (builder->timeline->is_close_up && row)
		close_up_take(builder, &builder->timeline->rows[row - 1], span);
}

static void
on_span(void *builder, const struct span *span)
{
	(TYPES_ON_CPU_ROWS & TYPE(span->type) ? add_to_cpu_row : add_to_thread_row)(builder, span);
}

__attribute__((flatten)) static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	struct builder *builder = self;
	const struct selection *selection = &builder->query->selection;
	const bool sums = builder->least_piece && !selection->cpus && !selection->cgroups &&
			  !builder->timeline->is_close_up;
	const struct range window = range_clip(selection->window, builder->timeline->window);
	const struct raw_span *span = batch->spans, *const end = span + batch->count;

	for (; (span = column_sums_add(builder, span, end)) < end; span++) {
		if ((TYPES_DRAWN | TYPE(SPAN_RUN) | TYPE(SPAN_EVENT)) & TYPE(span->type))
			observe_one(observer, builder->query, batch, (size_t)(span - batch->spans));
		if (sums)
			column_sums_advance(builder, window, span->whole.end);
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
		sinks.of_type[STATE_UNKNOWN] =
			(struct sink){ &row->running, COLOUR_UNKNOWN, .keeps_pieces = true };
	if (row) {
		sinks.of_type[STATE_RUNNING] = sinks.of_type[SPAN_RUN] =
			(struct sink){ &row->running, row->colour_index, .keeps_pieces = alone };
		sinks.of_type[STATE_RUNNABLE] =
			(struct sink){ &row->stalls, COLOUR_RUNNABLE, .keeps_pieces = alone };
		sinks.of_type[STATE_BLOCKED] =
			(struct sink){ &row->stalls, COLOUR_BLOCKED, .keeps_pieces = alone };
		sinks.of_type[SPAN_IN_KERNEL] =
			(struct sink){ &row->kernel, COLOUR_KERNEL, .keeps_pieces = alone };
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
	power_states_take(&builder->power, event);
	annotations_take(builder->annotations, event, observed->task,
			 row_of(builder, observed->task));
}

static kind_set
kinds_drawn(const struct timeline_request *request)
{
	return annotations_kinds(request) | KIND(EVENT_ENTITY_STATE) | KIND(EVENT_MIGRATE) |
	       KIND(EVENT_CPU_FREQUENCY) | KINDS_HOTPLUG;
}

struct observer
timeline_observer(const struct timeline_request *request)
{
	struct observer observer = {
		.needs = NEEDS_INTERRUPTS | NEEDS_THROTTLING | NEEDS_WAKERS | NEEDS_IN_KERNEL |
			 (request->grouping == UNIT_PROCESS ? NEEDS_PROCESSES : 0)
	};

	if (request->grouping == UNIT_CGROUP) {
		static ticks unused; /* only builder_observer() looks at spans */

		observer.cgroup_time = &unused;
	}
	/*
	 * To mark events by name takes every event, and another pass is quicker than a log of
	 * those.
	 */
	if (!request->marks && !request->sections.begin) {
		observer.payloads = timeline_payloads(request);
		observer.log =
			(struct log_needs){ TYPES_DRAWN | TYPE(SPAN_RUN) | TYPE(SPAN_QUEUED),
					    kinds_drawn(request) | KIND(EVENT_PRIORITY),
					    request->columns, .every_detail = request->keeps_all };
	}
	return observer;
}

struct observer
builder_observer(struct builder *builder, const struct timeline_request *request)
{
	struct observer observer = timeline_observer(request);

	observer.self = builder;
	observer.cgroup_time = observer.cgroup_time ? &builder->now : NULL;
	observer.types = TYPES_DRAWN;
	observer.kinds = observer.log.kinds = kinds_drawn(request);
	observer.payloads = timeline_payloads(request);
	observer.scope = ANY_EVENT;
	observer.marker_reach = request->longest_section;
	observer.log.every_detail |= builder->timeline->is_close_up;
	observer.on_batch = on_batch;
	observer.on_span = on_span;
	observer.on_event = on_event;
	return observer;
}
