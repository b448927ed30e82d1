#include "lib/query/totals.h"

#include <string.h>

void
totals_reserve(struct totals *totals, size_t threads)
{
	const size_t had = totals->capacity;

	if (!totals->cpus)
		totals->cpus = g_new0(struct cpu_totals, MAX_CPUS + 1);
	if (threads < had)
		return;
	totals->capacity = threads + threads / 16 + 64;
	totals->threads = g_renew(struct thread_totals, totals->threads, totals->capacity);
	memset(totals->threads + had, 0, (totals->capacity - had) * sizeof(*totals->threads));
}

void
totals_clear(struct totals *totals)
{
	g_free(totals->threads);
	g_free(totals->cpus);
	*totals = (struct totals){ 0 };
}

/* A span's type cannot be predicted, so each span adds to every sum, and most add 0. */
static inline void
add_time(const struct totals *totals, const struct raw_span *span, ticks seen, bool ends_here)
{
	static const uint8_t cpu_times[SPAN_TYPES] = {
		[SPAN_RUN] = CPU_BUSY,
		[SPAN_BUSY] = CPU_BUSY,
		[SPAN_IDLE] = CPU_IDLE,
		[SPAN_NO_DATA] = CPU_UNKNOWN,
	};
	static const uint8_t states[SPAN_TYPES] = { STATE_UNKNOWN,  STATE_RUNNING, STATE_RUNNABLE,
						    STATE_SLEEPING, STATE_BLOCKED, STATE_STOPPED,
						    STATE_OFF,	    STATE_RUNNING, LIVE_STATES,
						    LIVE_STATES,    LIVE_STATES,   LIVE_STATES,
						    LIVE_STATES,    LIVE_STATES,   LIVE_STATES,
						    LIVE_STATES,    LIVE_STATES,   LIVE_STATES };
	struct thread_totals *thread = &totals->threads[(uint32_t)(span->thread + 1)];
	const unsigned type = span->type;
	const bool waited = (type == STATE_RUNNABLE) & ends_here;
	const bool unwoken = (type == STATE_OFF) & (span->ends_with - 1U < SWITCH_IN_MIGRATED);

	totals->cpus[MIN(span->cpu, MAX_CPUS)]
		.time[cpu_times[type] + !!(span->flags & SPAN_OUTERMOST)] += seen;
	thread->time[states[type]] += seen;
	thread->unwoken += seen * unwoken;
	thread->waits += waited;
	thread->wait_max = MAX(thread->wait_max, (span->whole.end - span->whole.begin) * waited);
}

static inline void
add_switch(const struct totals *totals, const struct raw_span *span)
{
	totals->threads[(uint32_t)(span->thread + 1)].switches[span->ends_with]++;
	totals->cpus[MIN(span->switch_cpu, MAX_CPUS)].switches +=
		span->ends_with >= SWITCH_OUT_UNKNOWN;
}

static void
add_loss(struct losses *losses, const struct selection *selection, const struct event *event)
{
	const bool counted = event->count != COUNT_UNKNOWN;
	/* A loss without a time belongs to a window that starts with the trace. */
	const ticks time = MAX(event->time, selection->first);

	if (!event->count || !range_holds(selection->window, time) ||
	    (event->cpu != CPU_NONE && !selects_cpu(selection, event->cpu)))
		return;
	losses->markers++;
	losses->uncounted_markers += !counted;
	losses->events += counted ? event->count : 1;
}

G_GNUC_NO_INLINE static void
add_clipped(struct totals *totals, const struct selection *selection, const struct raw_span *span,
	    const struct span_detail *detail)
{
	struct thread_totals *thread = &totals->threads[(uint32_t)(span->thread + 1)];
	const ticks seen = range_length(range_clip(span->whole, selection->window));
	const bool ends_here =
		!(span->flags & SPAN_OPEN) && span->whole.end < selection->window.end;

	if (span->type == SPAN_EVENT && detail->of.event->kind == EVENT_LOST)
		add_loss(&totals->losses, selection, detail->of.event);
	if (selects_place(selection, (struct range){ span->whole.end, span->whole.end },
			  span->switch_cpu))
		add_switch(totals, span);
	if (!selects_place(selection, span->whole, span->cpu))
		return;
	if (span->type == STATE_RUNNABLE && !ends_here)
		thread->unfinished_wait = range_length(span->whole);
	if (span->type == STATE_RUNNABLE && span->flags & SPAN_OPEN)
		thread->open_wait += seen;
	else
		add_time(totals, span, seen, ends_here && span->whole.begin <= span->whole.end);
	if (span->type == STATE_UNKNOWN && span->flags & SPAN_SUSPENDED)
		thread->suspended += seen;
	if ((span->type == SPAN_RUN || span->type == SPAN_BUSY) &&
	    !selects_thread(selection, span->thread))
		totals->cpus[span->cpu].unselected += seen;
}

void
totals_add(struct totals *totals, const struct selection *selection, const struct span_batch *batch)
{
	const struct range unclipped =
		selection->cpus || selection->threads ? (struct range){ 0 } : selection->window;
	const struct totals arrays = *totals;

	for (const struct raw_span *span = batch->spans, *end = span + batch->count; span < end;
	     span++) {
		if (lies_within(span->whole, unclipped) &&
		    G_LIKELY(!(span->flags & (SPAN_OPEN | SPAN_SUSPENDED))) &&
		    G_LIKELY(span->type != SPAN_EVENT)) {
			add_time(&arrays, span, span->whole.end - span->whole.begin, true);
			add_switch(&arrays, span);
		} else {
			add_clipped(totals, selection, span, &batch->details[span - batch->spans]);
		}
	}
}

bool
thread_was_active(const struct thread_totals *totals)
{
	uint64_t any = thread_known_time(totals) | totals->time[STATE_UNKNOWN];

	for (size_t part = SWITCH_IN; part < SWITCH_PARTS; part++)
		any |= totals->switches[part];
	return any;
}
