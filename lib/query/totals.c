#include "lib/query/totals.h"

#include <string.h>

#include "lib/base/cache.h"

/* The totals of more threads than this do not stay in the cache, and are fetched ahead. */
#define CACHED_THREADS 2048
#define FETCH_AHEAD 24
#define SPANS_TO_REPAY_WARMING 8 /* for each thread */

struct totals *
totals_reserve(struct totals *totals, size_t threads)
{
	const size_t had = totals->capacity;

	if (threads < had)
		return totals;
	totals->capacity = threads + threads / 16 + 64;
	/*
	 * A close-up touches few of these, and fresh pages take no memory until they are written.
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
	if (totals->moved) {
		g_free(totals->moved->part.threads);
		g_free(totals->moved->part.cpus);
		g_free(totals->moved->of_cgroup);
		g_free(totals->moved->of_member);
		g_free(totals->moved);
	}
	g_free(totals->threads);
	g_free(totals->cpus);
	*totals = (struct totals){ 0 };
}

#define ALL UINT64_MAX

/* Which type comes next cannot be predicted, so each span adds to every sum, and most add 0. */
static const struct shares {
	uint64_t thread, cpu, wait, off; /* each is 0 or ALL */
	size_t state, cpu_time;
	uint64_t usual_ends; /* a bit for each `ends_with` that needs no add_clipped() */
	uint64_t cpu_switch;
} shares[SPAN_TYPES] = {
#define COMES (1 << SWITCH_IN | 1 << SWITCH_IN_MIGRATED)
#define LEAVES ((1 << SWITCH_PARTS) - (1 << SWITCH_OUT_UNKNOWN))
#define NEITHER (1 << SWITCH_NONE)
	[STATE_UNKNOWN] = { ALL, .state = STATE_UNKNOWN },
	[STATE_RUNNING] = { ALL, .state = STATE_RUNNING },
	[STATE_RUNNABLE] = { ALL, .wait = ALL, .state = STATE_RUNNABLE, .usual_ends = COMES },
	[STATE_SLEEPING] = { ALL, .state = STATE_SLEEPING, .usual_ends = NEITHER },
	[STATE_BLOCKED] = { ALL, .state = STATE_BLOCKED, .usual_ends = NEITHER },
	[STATE_STOPPED] = { ALL, .state = STATE_STOPPED },
	[STATE_OFF] = { ALL, .off = ALL, .state = STATE_OFF, .usual_ends = COMES },
	[SPAN_RUN] = { ALL, ALL, .state = STATE_RUNNING, CPU_BUSY, LEAVES, 1 },
	[SPAN_BUSY] = { .cpu = ALL, .cpu_time = CPU_BUSY },
	[SPAN_IDLE] = { .cpu = ALL, .cpu_time = CPU_IDLE, LEAVES, 1 },
	[SPAN_NO_DATA] = { .cpu = ALL, .cpu_time = CPU_UNKNOWN },
	[SPAN_IN_KERNEL] = { .usual_ends = NEITHER },
	[SPAN_EVENT] = { .usual_ends = NEITHER },
	[SPAN_IDLE_STATE] = { .usual_ends = NEITHER },
	[SPAN_SYSCALL] = { .usual_ends = NEITHER },
};

static inline void
add_shares(struct thread_totals *restrict thread, struct cpu_totals *restrict cpu,
	   const struct shares *share, ticks seen, ticks whole)
{
	thread->time[share->state] += seen & share->thread;
	cpu->time[share->cpu_time] += seen & share->cpu;
	thread->unwoken += seen & share->off;
	thread->waits -= share->wait; /* ALL is -1 */
	if (__builtin_expect_with_probability((whole & share->wait) > thread->wait_max, true, 0.0))
		thread->wait_max = whole;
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

/* `index` is whose totals it goes to. */
__attribute__((always_inline)) static inline void
add_part(struct totals *totals, const struct selection *selection, const struct span_batch *batch,
	 const struct raw_span *span, uint32_t index)
{
	struct thread_totals *thread = &totals->threads[(uint32_t)(index + 1)];
	struct shares share = shares[span->type];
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
	share.wait *= ends_here && span->whole.begin <= span->whole.end;
	share.off *= span->ends_with != SWITCH_NONE;
	if (span->type == STATE_RUNNABLE && span->flags & SPAN_OPEN)
		thread->open_wait += seen;
	else if (span->type <= SPAN_NO_DATA)
		add_shares(thread, &totals->cpus[MIN(span->cpu, MAX_CPUS)], &share, seen,
			   range_length(span->whole));
	else if (span->flags & SPAN_OUTERMOST)
		totals->cpus[span->cpu].time[CPU_INTERRUPTED] += seen;
	if (span->type == STATE_UNKNOWN && span->flags & SPAN_SUSPENDED)
		thread->suspended += seen;
	if ((span->type == SPAN_RUN || span->type == SPAN_BUSY) &&
	    !selects_thread(selection, index))
		totals->cpus[span->cpu].unselected += seen;
}

/* What --cgroup leaves out of a thread's time is nobody's. */
G_GNUC_NO_INLINE static void
add_parts(struct totals *totals, const struct selection *selection, const struct span_batch *batch,
	  const struct raw_span *span)
{
	for (struct span_parts parts = span_parts_start(selection, span, false);
	     span_parts_next(&parts);)
		add_part(totals, &parts.selection, batch, span,
			 parts.selected ? span->thread : NO_THREAD);
}

G_GNUC_NO_INLINE static void
add_clipped(struct totals *totals, const struct selection *selection,
	    const struct span_batch *batch, const struct raw_span *span)
{
	if (selection_moves(selection, span->thread))
		add_parts(totals, selection, batch, span);
	else
		add_part(totals, selection, batch, span, span->thread);
}

static void
add_to_cgroups(struct moved_totals *moved, const struct selection *selection,
	       const struct span_batch *batch, const struct raw_span *span)
{
	struct thread_totals *part = moved->part.threads;

	for (struct span_parts parts = span_parts_start(selection, span, true);
	     span_parts_next(&parts);) {
		struct cgroup_totals *cgroup =
			&moved->of_cgroup[selection->cgroups->members[parts.member].common];

		*part = (struct thread_totals){ 0 };
		add_part(&moved->part, &parts.selection, batch, span, NO_THREAD);
		if (!parts.selected || !selects_thread(selection, span->thread)) {
			moved->of_member[parts.member].any_unselected |= thread_was_active(part);
			continue;
		}
		thread_totals_add(&cgroup->sum, part);
		if (!thread_was_active(part))
			continue;
		cgroup->first_active = cgroup->first_active ? cgroup->first_active : parts.member;
		moved->of_member[parts.member].any = true;
		moved->of_member[parts.member].has_unfinished_wait |= part->unfinished_wait > 0;
	}
}

G_GNUC_NO_INLINE static void
add_moved(struct totals *totals, const struct selection *selection, const struct span_batch *batch)
{
	if (!totals->moved) {
		totals->moved = g_new0(struct moved_totals, 1);
		totals_reserve(&totals->moved->part, 0);
		totals->moved->of_cgroup =
			g_new0(struct cgroup_totals, selection->cgroups->common_count);
		totals->moved->of_member =
			g_new0(struct member_activity, selection->cgroups->member_count);
	}
	for (const struct raw_span *span = batch->spans; span < batch->spans + batch->count; span++)
		if (selection_moves(selection, span->thread) && span->type != SPAN_EVENT)
			add_to_cgroups(totals->moved, selection, batch, span);
}

/* Adds the spans that need no clipping, and returns the first that does, or `end`. */
__attribute__((always_inline)) static inline const struct raw_span *
add_usual(const struct totals *totals, struct range unclipped, const struct raw_span *span,
	  const struct raw_span *end, bool fetches)
{
	struct thread_totals *const threads = totals->threads + 1;
	struct cpu_totals *const cpus = totals->cpus;

	for (; span < end; span++) {
		const struct shares *share = &shares[span->type];
		const size_t ends_with = span->ends_with;

		if (fetches && end - span > FETCH_AHEAD)
			cache_prefetch(threads + (int32_t)span[FETCH_AHEAD].thread,
				       sizeof(*threads));
		if (G_UNLIKELY(!(share->usual_ends >> ends_with & 1)) ||
		    G_UNLIKELY(span->flags & (SPAN_OPEN | SPAN_LOSS)) ||
		    !lies_within(span->whole, unclipped))
			break;

		struct thread_totals *thread = threads + (int32_t)span->thread;
		struct cpu_totals *cpu = &cpus[span->cpu % MAX_CPUS];
		const ticks length = span->whole.end - span->whole.begin;

		thread->switches[ends_with]++;
		cpu->switches += share->cpu_switch;
		add_shares(thread, cpu, share, length, length);
	}
	return span;
}

/* The loop is compiled apart from its caller, which would take its registers. */
G_GNUC_NO_INLINE static const struct raw_span *
add_unclipped(const struct totals *totals, struct range unclipped, const struct raw_span *span,
	      const struct raw_span *end)
{
	return totals->capacity > CACHED_THREADS ? add_usual(totals, unclipped, span, end, true)
						 : add_usual(totals, unclipped, span, end, false);
}

void
totals_add(struct totals *totals, const struct selection *selection, const struct span_batch *batch)
{
	const struct range unclipped = unclipped_part(selection), window = selection->window;
	const struct raw_span *const end = batch->spans + batch->count;

	if (selection->sums_members)
		add_moved(totals, selection, batch);
	/* The last batch may have been added up on another core. */
	if (totals->capacity < batch->count / SPANS_TO_REPAY_WARMING)
		cache_claim(totals->threads, totals->capacity * sizeof(*totals->threads));
	for (const struct raw_span *span = batch->spans; span < end; span++) {
		span = add_unclipped(totals, unclipped, span, end);
		if (span == end)
			break;
		if (span->type == SPAN_EVENT)
			add_loss(&totals->losses, selection,
				 batch->details[span - batch->spans].of.event);
		else if (span->whole.end >= window.begin && span->whole.begin < window.end)
			add_clipped(totals, selection, batch, span);
	}
}

void
thread_totals_add(struct thread_totals *sum, const struct thread_totals *part)
{
	for (size_t state = 0; state < LIVE_STATES; state++)
		sum->time[state] += part->time[state];
	for (size_t role = 0; role < SWITCH_PARTS; role++)
		sum->switches[role] += part->switches[role];
	sum->unwoken += part->unwoken;
	sum->waits += part->waits;
	sum->wait_max = MAX(sum->wait_max, part->wait_max);
	sum->open_wait += part->open_wait;
	sum->unfinished_wait = MAX(sum->unfinished_wait, part->unfinished_wait);
	sum->suspended += part->suspended;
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
