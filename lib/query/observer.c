#include "lib/query/pass.h"

#define TYPES_OF_CPUS (TYPES_OF_SLICES | TYPES_OF_INTERRUPTS | TYPE(SPAN_IDLE_STATE))
#define SPANS_AT_A_TIME 256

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

/* `part` is NULL, but for a span of a thread that moved between cgroups. */
static inline void
observe_span(const struct observer *observer, const struct query *query,
	     const struct span_batch *batch, size_t index, unsigned type, bool is_plain,
	     const struct span_parts *part)
{
	const struct selection *selection = part ? &part->selection : &query->selection;
	const struct raw_span *raw = &batch->spans[index];
	const bool in_place = is_plain || selects_place(selection, raw->whole, raw->cpu);
	const bool was_queued = !in_place && observer->scope & ANY_QUEUE &&
				selects_earlier_queue(selection, batch, raw);
	const bool thread_selected =
		is_plain || (selects_thread(selection, raw->thread) && (!part || part->selected));

	if ((!in_place && !was_queued && !(observer->scope & ANY_PLACE)) ||
	    (!thread_selected && !(observer->scope & ANY_THREAD) && !(TYPES_OF_CPUS & TYPE(type))))
		return;

	const struct range seen = is_plain ? raw->whole : range_clip(raw->whole, selection->window);
	const bool counted =
		is_plain || (in_place && !(raw->flags & (SPAN_OPEN | SPAN_PREEMPTED)) &&
			     raw->whole.end < selection->window.end);
	const bool ends_here =
		counted ||
		(raw->flags & SPAN_OPEN && range_holds(query_held_bounds(query), raw->whole.end) &&
		 selects_cpu(selection, raw->cpu) && (!part || part->next > part->last));
	const struct span span = {
		.whole = raw->whole,
		.seen = seen,
		.thread = sched_thread(query->sched, raw->thread),
		.detail = logged_detail(batch, raw),
		.raw = raw,
		.type = (uint8_t)type,
		.cpu = raw->cpu,
		.flags = raw->flags,
		.earlier_queues = count_earlier_queues(batch, raw),
		.counted = counted,
		.ends_here = ends_here,
		.in_selection = ends_here || was_queued || (in_place && range_length(seen)),
		.thread_selected = thread_selected,
	};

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
		observe_span(observer, query, batch, index, SPAN_BUSY, false, part);
	if (is_run && observer->types & TYPE(STATE_RUNNING))
		type = STATE_RUNNING;
	else if (is_run)
		type = SPAN_BUSY;
	if (!(observer->types & TYPE(type)))
		return;
	/* The usual span is compiled apart, with the tests of the selection folded away. */
	if (!part && lies_within(raw->whole, unclipped_part(&query->selection)) &&
	    G_LIKELY(!(raw->flags & (SPAN_OPEN | SPAN_PREEMPTED))))
		observe_span(observer, query, batch, index, type, true, NULL);
	else
		observe_span(observer, query, batch, index, type, false, part);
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

void
observe_one(const struct observer *observer, const struct query *query,
	    const struct span_batch *batch, size_t index)
{
	if (G_UNLIKELY(query->selection.cgroups))
		observe_with_moves(observer, query, batch, index);
	else
		observe_part(observer, query, batch, index, NULL);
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
	for (size_t at = 0; types && at < batch->count;) {
		size_t wanted[SPANS_AT_A_TIME], count = 0;

		/* Types cannot be predicted, so the wanted spans are listed without a branch. */
		for (const size_t end = MIN(at + SPANS_AT_A_TIME, batch->count); at < end; at++) {
			wanted[count] = at;
			count += types >> batch->spans[at].type & 1;
		}
		for (size_t i = 0; i < count; i++)
			observe_one(observer, query, batch, wanted[i]);
	}
}
