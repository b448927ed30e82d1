#include "lib/query/totals.h"

#include <string.h>

#include "lib/base/cache.h"

/* The totals of more threads than this do not stay in the cache, and are fetched ahead. */
#define CACHED_THREADS 2048
#define FETCH_AHEAD 24

struct totals *
totals_reserve(struct totals *totals, size_t threads)
{
	const size_t had = totals->capacity;

	if (threads < had)
		return totals;
	totals->capacity = threads + threads / 16 + 64;
	/* A close-up touches few of these, and fresh pages take no memory until they are written.
	 */
	if (!had) {
		totals->cpus = g_new0(struct cpu_totals, MAX_CPUS + 1);
		totals->threads = g_new0(struct thread_totals, totals->capacity);
	} else {
		totals->threads = g_renew(struct thread_totals, totals->threads, totals->capacity);
		memset(totals->threads + had, 0,
		       (totals->capacity - had) * sizeof(*totals->threads));
	}
	return totals;
}

void
totals_clear(struct totals *totals)
{
	g_free(totals->threads);
	g_free(totals->cpus);
	*totals = (struct totals){ 0 };
}

/* Which state comes next cannot be predicted, so each span adds to every sum, and most add 0. */
static inline void
add_state(struct thread_totals *thread, const struct raw_span *span, ticks seen, bool ends_here)
{
	const bool waited = (span->type == STATE_RUNNABLE) & ends_here;

	thread->time[span->type] += seen;
	thread->unwoken += seen * ((span->type == STATE_OFF) & (span->ends_with != SWITCH_NONE));
	thread->waits += waited;
	thread->wait_max = MAX(thread->wait_max, range_length(span->whole) * waited);
}

static inline void
add_slice(struct thread_totals *thread, struct cpu_totals *cpu, const struct raw_span *span,
	  ticks seen)
{
	_Static_assert(SPAN_IDLE - SPAN_BUSY == CPU_IDLE && SPAN_NO_DATA - SPAN_BUSY == CPU_UNKNOWN,
		       "slices and their times are in one order");
	const bool runs = span->type == SPAN_RUN;

	cpu->time[span->type + runs - SPAN_BUSY] += seen;
	thread->time[STATE_RUNNING] += seen * runs;
}

static void
add_loss(struct losses *losses, const struct selection *selection, const struct event *event)
{
	const bool counted = event->count != COUNT_UNKNOWN;
	/* A loss without a time belongs to a window that starts with the trace. */
	const ticks time = MAX(event->time, selection->first);

	if (event->kind != EVENT_LOST || !event->count || !range_holds(selection->window, time) ||
	    (event->cpu != CPU_NONE && !selects_cpu(selection, event->cpu)))
		return;
	losses->markers++;
	losses->uncounted_markers += !counted;
	losses->events += counted ? event->count : 1;
}

G_GNUC_NO_INLINE static void
add_clipped(struct totals *totals, const struct selection *selection,
	    const struct span_batch *batch, const struct raw_span *span)
{

	struct thread_totals *thread = &totals->threads[(uint32_t)(span->thread + 1)];
	const ticks seen = range_length(range_clip(span->whole, selection->window));
	const bool in_place = selects_place(selection, span->whole, span->cpu);
	const bool ends_here =
		!(span->flags & SPAN_OPEN) && span->whole.end < selection->window.end;

	if (selects_place(selection, (struct range){ span->whole.end, span->whole.end },
			  span->switch_cpu)) {
		thread->switches[span->ends_with]++;
		totals->cpus[MIN(span->switch_cpu, MAX_CPUS)].switches +=
			span->ends_with >= SWITCH_OUT_UNKNOWN;
	}
	if (span->type == STATE_RUNNABLE &&
	    (in_place ? !ends_here : selects_earlier_queue(selection, batch, span)))
		thread->unfinished_wait = MAX(thread->unfinished_wait, range_length(span->whole));
	if (!in_place)
		return;
	if (span->type == STATE_RUNNABLE && span->flags & SPAN_OPEN)
		thread->open_wait += seen;
	else if (span->type < SPAN_RUN)
		add_state(thread, span, seen, ends_here && span->whole.begin <= span->whole.end);
	else if (span->type <= SPAN_NO_DATA)
		add_slice(thread, &totals->cpus[span->cpu], span, seen);
	else if (span->flags & SPAN_OUTERMOST)
		totals->cpus[span->cpu].time[CPU_INTERRUPTED] += seen;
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
	const struct range window = selection->window;
	const struct totals arrays = *totals;

	for (const struct raw_span *span = batch->spans, *end = span + batch->count; span < end;
	     span++) {
		struct thread_totals *thread = &arrays.threads[(uint32_t)(span->thread + 1)];
		const bool is_plain = lies_within(span->whole, unclipped) &&
				      G_LIKELY(!(span->flags & (SPAN_OPEN | SPAN_SUSPENDED)));

		if (arrays.capacity > CACHED_THREADS && span + FETCH_AHEAD < end)
			for (size_t offset = 0; offset <= offsetof(struct thread_totals, open_wait);
			     offset += CACHE_LINE)
				__builtin_prefetch(
					(char *)&arrays.threads[(
						uint32_t)(span[FETCH_AHEAD].thread + 1)] +
						offset,
					1);
		if (is_plain && span->type < SPAN_RUN &&
		    G_LIKELY(span->ends_with < SWITCH_OUT_UNKNOWN)) {
			add_state(thread, span, range_length(span->whole), true);
			thread->switches[span->ends_with]++;
		} else if (is_plain && span->type >= SPAN_RUN && span->type <= SPAN_NO_DATA) {
			add_slice(thread, &arrays.cpus[span->cpu], span, range_length(span->whole));
			thread->switches[span->ends_with]++;
			arrays.cpus[span->cpu].switches += span->ends_with != SWITCH_NONE;
		} else if (span->type == SPAN_EVENT) {
			add_loss(&totals->losses, selection,
				 batch->details[span - batch->spans].of.event);
		} else if (span->type != SPAN_IN_KERNEL && span->type != SPAN_SYSCALL &&
			   span->whole.end >= window.begin && span->whole.begin < window.end) {
			add_clipped(totals, selection, batch, span);
		}
	}
}

bool
thread_was_active(const struct thread_totals *totals)
{
	uint64_t any =
		thread_known_time(totals) | totals->time[STATE_UNKNOWN] | totals->unfinished_wait;

	for (size_t part = SWITCH_IN; part < SWITCH_PARTS; part++)
		any |= totals->switches[part];
	return any;
}
