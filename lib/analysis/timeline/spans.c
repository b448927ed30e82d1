#include "lib/analysis/timeline/builder.h"
#include "lib/analysis/timeline/labels.h"

#define DRAWN_STATES                                                                               \
	(STATE(STATE_UNKNOWN) | STATE(STATE_RUNNING) | STATE(STATE_RUNNABLE) | STATE(STATE_BLOCKED))

/*
 * Where a span goes. Which thread comes next cannot be predicted, so it is quicker to look that up,
 * and to pour even what nobody wants, than to branch.
 */
struct sink {
	struct lane *lane;
	ticks least_piece; /* a shorter span is surely not one */
	enum colour_index colour_index;
};

struct row_sinks {
	struct sink states[LIVE_STATES], kernel;
};

static void
hear_slice(void *self, const struct slice *slice)
{
	struct filling *filling = self;
	const uint16_t row = filling->row_of_cpu[slice->cpu];

	if (row == NO_ROW)
		return;

	const struct thread *thread = slice->thread;
	struct piece *piece = lane_add(
		&filling->timeline->cpus[row].slices, &filling->scale,
		thread ? role_of(filling, thread).colour_index : COLOUR_UNKNOWN, slice->seen);

	if (!piece)
		return;
	piece->whole = slice->whole;
	piece->cpu = slice->cpu;
	if (thread) {
		piece->name = query_thread_name(filling->query, thread);
		piece->id = thread_id_text(filling->query, thread);
	}
}

static void
hear_interrupt(void *self, const struct interrupt_span *span)
{
	struct filling *filling = self;
	const uint16_t row = filling->row_of_cpu[span->cpu];

	if (row == NO_ROW || span->nested)
		return;

	struct piece *piece = lane_add(&filling->timeline->cpus[row].interrupts, &filling->scale,
				       span->interrupt.kind == INTERRUPT_SOFTIRQ ? COLOUR_SOFTIRQ
										 : COLOUR_HARDIRQ,
				       span->seen);

	if (piece) {
		piece->whole = span->whole;
		piece->cpu = span->cpu;
		piece->name = interrupt_name(&span->interrupt);
	}
}

static G_GNUC_NO_INLINE void
add_piece(const struct filling *filling, struct lane *lane, enum colour_index colour_index,
	  const struct span *span)
{
	struct piece *piece = lane_add(lane, &filling->scale, colour_index, span->seen);

	if (piece) {
		piece->whole = span->whole;
		piece->cpu = span->migrations || span->runqueue_unknown ? NO_CPU : span->cpu;
		piece->name = span->waker ? waker_name(filling->query, span->waker) : NULL;
	}
}

static inline void
add_span(const struct filling *filling, const struct sink *sink, const struct span *span)
{
	if (G_UNLIKELY(range_length(span->seen) >= sink->least_piece))
		add_piece(filling, sink->lane, sink->colour_index, span);
	else
		pour(filling, sink->lane, sink->colour_index, span->seen);
}

static void
hear_span(void *self, const struct span *span)
{
	struct filling *filling = self;
	const uint16_t row = role_of(filling, span->thread).row;

	if (span->state == STATE_RUNNABLE)
		pour(filling, &filling->timeline->queue, COLOUR_RUNNABLE, span->seen);
	if (DRAWN_STATES & STATE(span->state))
		add_span(filling, &filling->sinks[row].states[span->state], span);
	if (G_UNLIKELY(filling->timeline->is_close_up) && row)
		close_up_take(filling, &filling->timeline->rows[row - 1], span);
}

static void
hear_kernel(void *self, const struct span *span)
{
	const struct filling *filling = self;

	add_span(filling, &filling->sinks[role_of(filling, span->thread).row].kernel, span);
}

static void
pour_brief_slices(const struct filling *filling, const struct brief *briefs, size_t count)
{
	const struct scale *scale = &filling->scale;

	for (size_t i = 0; i < count; i++) {
		const struct range range = brief_range(briefs[i]);
		const place from = scale_place(scale, range.begin),
			    to = scale_place(scale, range.end);
		const struct role role = role_at(filling, brief_thread(briefs[i]));
		const struct sink *sink = &filling->sinks[role.row].states[STATE_RUNNING];
		const uint16_t row = filling->row_of_cpu[brief_cpu(briefs[i])];

		lane_pour(sink->lane, scale, sink->colour_index, from, to);
		if (row != NO_ROW)
			lane_pour(&filling->timeline->cpus[row].slices, scale,
				  brief_state(briefs[i]) == CPU_BUSY ? role.colour_index
								     : COLOUR_UNKNOWN,
				  from, to);
	}
}

static void
pour_brief_spans(const struct filling *filling, const struct brief *briefs, size_t count,
		 bool in_kernel)
{
	for (size_t i = 0; i < count; i++) {
		const struct row_sinks *sinks =
			&filling->sinks[role_at(filling, brief_thread(briefs[i])).row];
		const struct sink *sink =
			in_kernel ? &sinks->kernel : &sinks->states[brief_state(briefs[i])];

		pour(filling, sink->lane, sink->colour_index, brief_range(briefs[i]));
		if (brief_state(briefs[i]) == STATE_RUNNABLE)
			pour(filling, &filling->timeline->queue, COLOUR_RUNNABLE,
			     brief_range(briefs[i]));
	}
}

static void
pour_brief_interrupts(const struct filling *filling, const struct brief *briefs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint16_t row = filling->row_of_cpu[brief_cpu(briefs[i])];

		if (row != NO_ROW)
			pour(filling, &filling->timeline->cpus[row].interrupts,
			     brief_state(briefs[i]) ? COLOUR_SOFTIRQ : COLOUR_HARDIRQ,
			     brief_range(briefs[i]));
	}
}

__attribute__((flatten)) static void
hear_briefs(void *filling, enum brief_kind kind, const struct brief *briefs, size_t count)
{
	if (kind == BRIEF_SLICE)
		pour_brief_slices(filling, briefs, count);
	else if (kind == BRIEF_INTERRUPT)
		pour_brief_interrupts(filling, briefs, count);
	else
		pour_brief_spans(filling, briefs, count, kind == BRIEF_IN_KERNEL);
}

/* `row` is NULL for the threads that have none. */
static struct row_sinks
sinks_for(struct filling *filling, struct thread_row *row)
{
	const struct sink nowhere = { &filling->nowhere, TICKS_MAX, 0 };
	const bool alone = row && row->threads == 1;
	const ticks least = !alone ? TICKS_MAX
			    : filling->scale.least_piece < COLUMN
				    ? 0
				    : filling->timeline->length / filling->scale.columns;
	struct row_sinks sinks = { .kernel = nowhere };

	for (size_t state = 0; state < LIVE_STATES; state++)
		sinks.states[state] = nowhere;
	if (alone)
		sinks.states[STATE_UNKNOWN] = (struct sink){ &row->running, least, COLOUR_UNKNOWN };
	if (row) {
		sinks.states[STATE_RUNNING] =
			(struct sink){ &row->running, least, row->colour_index };
		sinks.states[STATE_RUNNABLE] =
			(struct sink){ &row->stalls, least, COLOUR_RUNNABLE };
		sinks.states[STATE_BLOCKED] = (struct sink){ &row->stalls, least, COLOUR_BLOCKED };
		sinks.kernel = (struct sink){ &row->kernel, least, COLOUR_KERNEL };
	}
	return sinks;
}

struct row_sinks *
row_sinks_new(struct filling *filling)
{
	const struct timeline *timeline = filling->timeline;
	struct row_sinks *sinks = g_new(struct row_sinks, timeline->row_count + 1);

	for (size_t i = 0; i <= timeline->row_count; i++)
		sinks[i] = sinks_for(filling, i ? &timeline->rows[i - 1] : NULL);
	return sinks;
}

static void
hear_event(void *self, const struct event *event, const struct thread *task,
	   const struct thread *other)
{
	struct filling *filling = self;

	if (event->kind == EVENT_MIGRATE)
		close_up_take_migration(filling, row_of(filling, other), event);
	if (event->kind == EVENT_ENTITY_STATE)
		entities_take(filling->entities, event, task);
	notes_take(filling->notes, event, task, row_of(filling, task));
}

struct observer
filling_observer(const struct timeline_request *request)
{
	return (struct observer){
		.slice = hear_slice,
		.span = hear_span,
		.interrupt = hear_interrupt,
		.in_kernel = hear_kernel,
		.event = hear_event,
		.briefs = hear_briefs,
		.parts = request->columns,
		.states = DRAWN_STATES,
		.cpu_states = STATE(CPU_BUSY) | STATE(CPU_UNKNOWN),
		.kinds = notes_kinds(request) | KIND(EVENT_ENTITY_STATE),
		.payloads = timeline_payloads(request),
		.replay = true,
		.wakers = true,
	};
}
