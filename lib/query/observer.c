#include "lib/query/pass.h"
#include "lib/query/span_list.h"

#define TYPES_OF_CPUS (TYPES_OF_SLICES | TYPES_OF_INTERRUPTS | TYPE(SPAN_IDLE_STATE))

static void
observe_event(const struct observer *observer, const struct query *query,
	      const struct raw_span *raw, const struct span_detail *detail)
{
	const struct event *event = detail->of.event;
	struct event moved;

	if (!(observer->kinds & KIND(event->kind)))
		return;
	if (G_UNLIKELY(event->flags & EVENT_OUTSIDE)) {
		moved = *event;
		moved.time = raw->whole.begin;
		event = &moved;
	}

	const struct observed_event observed = {
		event,
		sched_thread(query->sched, raw->thread),
		sched_thread(query->sched, detail->of.other),
		!(event->flags & EVENT_OUTSIDE) && pass_selects_place(query, event) &&
			pass_selects_threads(query, event, raw->thread, detail->of.other),
	};

	if (observer->cgroup_time)
		*observer->cgroup_time = event->time;
	if (observed.selected || observer->scope & ANY_EVENT)
		observer->on_event(observer->self, &observed);
}

void
observe_events(const struct observer *observer, const struct query *query,
	       const struct batch *batch)
{
	for (size_t i = 0; i < batch->wanted_count; i++) {
		const struct event *event = batch->wanted[i];
		const bool selected = pass_selects_place(query, event);

		if (observer->kinds & KIND(event->kind) &&
		    (selected || observer->scope & ANY_EVENT))
			observer->on_event(observer->self,
					   &(struct observed_event){ event, .selected = selected });
	}
}

/* Sets all that does not depend on the selection, and takes all of the span to be seen. */
static inline void
describe_span(struct span *span, const struct query *query, const struct span_batch *batch,
	      const struct raw_span *raw, unsigned type)
{
	span->whole = span->seen = raw->whole;
	span->thread = sched_thread(query->sched, raw->thread);
	span->detail = logged_detail(batch, raw);
	span->raw = raw;
	span->type = (uint8_t)type;
	span->cpu = raw->cpu;
	span->flags = raw->flags;
	span->earlier_queues = count_earlier_queues(batch, raw);
}

/* `part` is NULL, but for a span of a thread that moved between cgroups. */
static inline void
observe_span(const struct observer *observer, const struct query *query,
	     const struct span_batch *batch, size_t index, unsigned type,
	     const struct span_parts *part)
{
	const struct selection *selection = part ? &part->selection : &query->selection;
	const struct raw_span *raw = &batch->spans[index];
	const bool in_place = selects_place(selection, raw->whole, raw->cpu);
	const bool was_queued = !in_place && observer->scope & ANY_QUEUE &&
				selects_earlier_queue(selection, batch, raw);
	const bool thread_selected =
		selects_thread(selection, raw->thread) && (!part || part->selected);

	if ((!in_place && !was_queued && !(observer->scope & ANY_PLACE)) ||
	    (!thread_selected && !(observer->scope & ANY_THREAD) && !(TYPES_OF_CPUS & TYPE(type))))
		return;

	const struct range seen = range_clip(raw->whole, selection->window);
	const bool counted = in_place && !(raw->flags & (SPAN_OPEN | SPAN_PREEMPTED)) &&
			     raw->whole.end < selection->window.end;
	const bool ends_here =
		counted ||
		(raw->flags & SPAN_OPEN && range_holds(query_held_bounds(query), raw->whole.end) &&
		 selects_cpu(selection, raw->cpu) && (!part || part->next > part->last));
	struct span span = {
		.counted = counted,
		.ends_here = ends_here,
		.in_selection = ends_here || was_queued || (in_place && range_length(seen)),
		.thread_selected = thread_selected,
	};

	describe_span(&span, query, batch, raw, type);
	span.seen = seen;
	observer->on_span(observer->self, &span);
}

static inline void
observe_part(const struct observer *observer, const struct query *query,
	     const struct span_batch *batch, size_t index, const struct span_parts *part)
{
	const struct raw_span *raw = &batch->spans[index];
	unsigned type = raw->type;
	const bool is_run = type == SPAN_RUN;

	if (type == SPAN_EVENT) {
		observe_event(observer, query, &batch->spans[index], &batch->details[index]);
		return;
	}
	if (is_run && observer->types & TYPE(STATE_RUNNING) && observer->types & TYPE(SPAN_BUSY))
		observe_span(observer, query, batch, index, SPAN_BUSY, part);
	if (is_run && observer->types & TYPE(STATE_RUNNING))
		type = STATE_RUNNING;
	else if (is_run)
		type = SPAN_BUSY;
	if (observer->types & TYPE(type))
		observe_span(observer, query, batch, index, type, part);
}

G_GNUC_NO_INLINE static void
observe_with_moves(const struct observer *observer, const struct query *query,
		   const struct span_batch *batch, size_t index)
{
	const struct selection *selection = &query->selection;
	const struct raw_span *raw = &batch->spans[index];
	ticks unused, *time = observer->cgroup_time ? observer->cgroup_time : &unused;

	*time = raw->whole.end;
	if (!selection_moves(selection, raw->thread) || raw->type == SPAN_EVENT) {
		observe_part(observer, query, batch, index, NULL);
		return;
	}

	struct span_parts parts = span_parts_start(selection, raw, observer->cgroup_time);

	if (observer->scope & ANY_PLACE) {
		parts.selected = selects_thread_at(selection, raw->thread, raw->whole.end);
		parts.next = parts.last + 1;
		observe_part(observer, query, batch, index, &parts);
	}
	while (span_parts_next(&parts)) {
		*time = CLAMP(raw->whole.end, parts.selection.window.begin,
			      parts.selection.window.end - 1);
		observe_part(observer, query, batch, index, &parts);
	}
}

G_GNUC_NO_INLINE void
observe_one(const struct observer *observer, const struct query *query,
	    const struct span_batch *batch, size_t index)
{
	if (G_UNLIKELY(query->selection.cgroups))
		observe_with_moves(observer, query, batch, index);
	else
		observe_part(observer, query, batch, index, NULL);
}

/* Gives out spans and events of the wanted types. Most lie wholly inside the selection. */
static void
observe_list(const struct observer *observer, const struct query *query,
	     const struct span_batch *batch, const struct span_list *list)
{
	const struct range unclipped =
		query->selection.cgroups ? (struct range){ 0 } : unclipped_part(&query->selection);
	const bool wants_slices = observer->types & TYPE(SPAN_BUSY),
		   wants_running = observer->types & TYPE(STATE_RUNNING);
	const unsigned run_as = wants_running ? (unsigned)STATE_RUNNING : SPAN_BUSY;
	struct span span = {
		.counted = true, .ends_here = true, .in_selection = true, .thread_selected = true
	};

	for (size_t i = 0; i < list->count; i++) {
		const struct raw_span *raw = list->spans[i];

		if (!lies_within(raw->whole, unclipped) ||
		    G_UNLIKELY(raw->flags & (SPAN_OPEN | SPAN_PREEMPTED))) {
			observe_one(observer, query, batch, (size_t)(raw - batch->spans));
		} else if (raw->type == SPAN_EVENT) {
			observe_event(observer, query, raw, &batch->details[raw - batch->spans]);
		} else {
			if (wants_slices && wants_running && raw->type == SPAN_RUN) {
				describe_span(&span, query, batch, raw, SPAN_BUSY);
				observer->on_span(observer->self, &span);
			}
			describe_span(&span, query, batch, raw,
				      raw->type == SPAN_RUN ? run_as : raw->type);
			observer->on_span(observer->self, &span);
		}
	}
}

__attribute__((flatten)) void
observe_batch(const struct observer *observer, const struct query *query,
	      const struct span_batch *batch)
{
	const type_set types =
		observer->types | (observer->kinds ? TYPE(SPAN_EVENT) : 0) |
		(observer->types & (TYPE(SPAN_BUSY) | TYPE(STATE_RUNNING)) ? TYPE(SPAN_RUN) : 0);

	if (observer->on_batch) {
		observer->on_batch(observer->self, observer, batch);
		return;
	}
	for (size_t first = 0; types && first < batch->count; first += SPANS_IN_A_LIST) {
		struct span_list list;

		list_spans(&list, batch, first, types);
		observe_list(observer, query, batch, &list);
	}
}
