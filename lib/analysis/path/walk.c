#include "lib/analysis/path/walk.h"

#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/waits/reason_sweep.h"
#include "lib/base/cache.h"
#include "lib/base/pipeline.h"

/* Past MAX_SHORT_LINKS only long sleeps make links, and past MAX_LINKS none does. */
#define MAX_SHORT_LINKS 4096
#define MAX_LINKS 16384
#define LONG_SLEEP_DIVISOR 1000
/* In place of a link, this tags a run that is swept only to find the interrupts in it. */
#define TAG_OF_RUN (NO_LINK - 1)

/* The earliest that the walk has met of a thread. */
struct earliest {
	struct range range;
	uint8_t state;
	bool by_interrupt;
	uint16_t cpu;
	/* If it is a wait, who woke it: a thread's index or an interrupt_value(). */
	uint32_t waker;
	union {
		ticks waking;
		uint64_t interrupt;
	};
};

/* The path is in this thread, or in those that it slept on, back to `begin`. */
struct visit {
	const struct thread *thread;
	ticks begin;
	uint32_t link;
};

/* The steps that were found in one block of the log. */
struct block_steps {
	_Alignas(CACHE_LINE) struct step *steps;
	size_t count, capacity;
	const struct span_batch *batch; /* NULL for those that follow the last block */
};

struct walk {
	/* One core gives these to the sink, in turn, while another walks the next block. */
	struct block_steps found[PIPELINE_MAX_WORKERS], *filling;
	size_t given;
	bool sweeps_runs;
	struct step_sink sink;
	struct analysis_run *causes;
	const struct sched *sched;
	struct path_subject subject;
	struct reason_sweep *sweep;
	struct earliest *threads;
	size_t thread_count;
	ticks cursor;	      /* all that is later has been given out */
	struct visit current; /* its thread is NULL once the walk is over */
	GArray *stack;	      /* of the visits that go on before the current one's start */
	GArray *links;
	struct idmap link_numbers;
	/* Looking a name up takes a lock. */
	name_id wake_up, timer, disk_io, bare_causes[LIVE_STATES];
};

struct observer
path_observer(const struct analysis_run *causes)
{
	return (struct observer){
		.payloads = causes->observer.payloads,
		.needs = NEEDS_REASONS | NEEDS_WAKERS | NEEDS_STACKS | NEEDS_SYSCALLS,
		.log = REASONS_LOG_NEEDS(TYPES_OF_THREADS | TYPE(SPAN_QUEUED), TYPES_OFF_CPU),
	};
}

static inline struct step *
new_step(const struct walk *walk)
{
	struct block_steps *block = walk->filling;

	if (G_UNLIKELY(block->count == block->capacity))
		block->steps =
			g_renew(struct step, block->steps, block->capacity = 2 * block->count + 1);
	return &block->steps[block->count++];
}

/* Gives the time from the cursor back to `from` to the current thread. */
static void
step_back(struct walk *walk, ticks from, struct activity activity)
{
	from = MAX(from, walk->current.begin);
	if (from >= walk->cursor)
		return;
	activity.thread = walk->current.thread;
	*new_step(walk) = (struct step){ { from, walk->cursor }, activity, walk->current.link };
	walk->cursor = from;
}

static void
step_back_running(struct walk *walk, ticks from, uint16_t cpu)
{
	const struct range run = { MAX(from, walk->current.begin), walk->cursor };

	if (walk->sweeps_runs && range_length(run))
		reason_sweep_add(walk->sweep,
				 (struct waiter){ run, walk->current.thread, TAG_OF_RUN,
						  PRIORITY_UNKNOWN, cpu },
				 0);
	step_back(walk, from, (struct activity){ .state = STATE_RUNNING });
}

G_GNUC_NO_INLINE static void
add_interrupt(struct idmap *all, const struct thread *thread, ticks time, struct reason reason)
{
	struct interrupted *own = idmap_ensure(all, thread->index, sizeof(*own));

	own->time += time;
	if (time > own->longest)
		*own = (struct interrupted){ own->time, time, reason };
}

static void
on_reason(void *self, const struct waiter *waiter, struct range range, struct reason reason,
	  size_t count G_GNUC_UNUSED)
{
	struct walk *walk = self;

	if (waiter->tag != TAG_OF_RUN)
		*new_step(walk) = (struct step){
			range, { waiter->thread, STATE_RUNNABLE, .reason = reason }, waiter->tag
		};
	else if (reason.kind == REASON_INTERRUPT)
		add_interrupt(walk->sink.interrupted, waiter->thread, range_length(range), reason);
}

static uint32_t
link_to(struct walk *walk, const struct thread *thread, ticks length, struct activity sleep)
{
	if (walk->current.link == NO_LINK)
		return NO_LINK;

	const bool is_long = length > range_length(walk->subject.range) / LONG_SLEEP_DIVISOR;
	const bool is_parent = sleep.state == STATE_UNKNOWN;
	const uint64_t key = ((uint64_t)walk->current.link << 1 | is_parent) << 32 | thread->index;
	uint32_t number = GPOINTER_TO_UINT(idmap_get(&walk->link_numbers, key));

	if (!number && walk->links->len >= (is_long ? MAX_LINKS : MAX_SHORT_LINKS))
		return NO_LINK;
	if (!number) {
		number = walk->links->len;
		g_array_append_vals(walk->links,
				    &(struct link){ thread, .from = walk->current.link }, 1);
		idmap_set(&walk->link_numbers, key, GUINT_TO_POINTER(number));
	}

	struct link *link = &g_array_index(walk->links, struct link, number);

	if (length >= link->longest)
		*link = (struct link){ thread,	    link->from,	 length,
				       sleep.cause, sleep.stack, is_parent };
	return number;
}

/* Gives the time from the cursor back to `from` to another thread. */
static void
hand_over(struct walk *walk, const struct thread *thread, ticks from, struct activity sleep)
{
	from = MAX(from, walk->current.begin);
	if (from > walk->current.begin)
		g_array_append_val(walk->stack, walk->current);
	walk->current =
		(struct visit){ thread, from, link_to(walk, thread, walk->cursor - from, sleep) };
}

/* Goes on as far as is possible without the current thread's next span. */
static void
catch_up(struct walk *walk)
{
	for (size_t ancestors = 0; walk->current.thread;) {
		const struct thread *thread = walk->current.thread;
		const struct earliest *met = &walk->threads[thread->index];

		if (walk->cursor <= walk->current.begin) {
			walk->current = walk->stack->len ? g_array_index(walk->stack, struct visit,
									 --walk->stack->len)
							 : (struct visit){ 0 };
		} else if (thread->died && walk->cursor > thread->death) {
			step_back(walk, thread->death,
				  (struct activity){ .cause = name_for("exited") });
		} else if (met->range.begin < walk->cursor) {
			/* This is a waker's run, unless the trace contradicts itself. */
			step_back(walk, met->range.end, (struct activity){ 0 });
			if (met->state == STATE_RUNNING)
				step_back_running(walk, met->range.begin, met->cpu);
			else
				step_back(walk, met->range.begin, (struct activity){ 0 });
		} else if (thread->status.seen && thread->born < walk->cursor) {
			return;
		} else if (thread->parent && ancestors++ < walk->thread_count) {
			hand_over(walk, thread->parent, 0,
				  (struct activity){ .cause = name_for("not yet forked") });
		} else {
			step_back(walk, 0, (struct activity){ 0 });
		}
	}
}

/*
 * Where interrupts are not marked, the waker may be only the thread that one interrupted. That is
 * so for a sleep on a timer or a disk, and may be for any like one that an idle thread has ended.
 */
static bool
has_doubtful_waker(const struct walk *walk, const struct span *sleep, name_id cause)
{
	return walk->causes->query->caps->hides_interrupts &&
	       (cause == walk->timer || cause == walk->disk_io ||
		sched_idle_ended_such_a_sleep(walk->sched, sleep->raw, sleep->detail));
}

static void
take_sleep(struct walk *walk, const struct raw_span *raw, const struct span_detail *detail,
	   const struct earliest *next)
{
	const struct span span = { raw->whole, raw->whole, walk->current.thread,
				   detail,     raw,	   .type = raw->type };
	const bool is_followed =
		next->state == STATE_RUNNABLE && next->range.begin == raw->whole.end;
	const name_id cause = causes_name(walk->causes, &span);
	const name_id told = is_followed && next->by_interrupt
				     ? causes_after_interrupt(walk->causes, cause, raw->type,
							      interrupt_of_value(next->interrupt))
				     : cause;
	struct activity sleep = { .state = raw->type,
				  .cause = told != walk->bare_causes[raw->type] ? told : 0,
				  .stack = span.detail->of.stack };

	if (!is_followed || next->waker == NO_THREAD || next->waker == raw->thread ||
	    has_doubtful_waker(walk, &span, cause)) {
		if (is_followed && next->by_interrupt)
			sleep.reason = (struct reason){ REASON_INTERRUPT, next->interrupt };
		step_back(walk, raw->whole.begin, sleep);
		return;
	}
	step_back(walk, MAX(next->waking, raw->whole.begin),
		  (struct activity){ .state = STATE_RUNNABLE,
				     walk->wake_up,
				     { REASON_UNKNOWN, next->waker + 1U } });
	if (walk->cursor > MAX(raw->whole.begin, walk->current.begin))
		hand_over(walk, sched_thread(walk->sched, next->waker), raw->whole.begin, sleep);
}

/* `next` is the same thread's span after this one. */
G_GNUC_NO_INLINE __attribute__((flatten)) static void
take_own_span(struct walk *walk, const struct span_batch *batch, const struct raw_span *span,
	      const struct earliest *next)
{
	step_back(walk, span->whole.end, (struct activity){ 0 });

	const struct range part =
		range_clip(span->whole, (struct range){ walk->current.begin, walk->cursor });

	if (range_length(part) && span->type == STATE_RUNNABLE) {
		reason_sweep_add_logged(walk->sweep, batch, span, part, walk->current.link);
		walk->cursor = part.begin;
	} else if (range_length(part) && TYPES_ASLEEP & TYPE(span->type)) {
		take_sleep(walk, span, logged_detail(batch, span), next);
	} else if (span->type == SPAN_RUN || span->type == STATE_RUNNING) {
		step_back_running(walk, span->whole.begin, span->cpu);
	} else {
		step_back(walk, span->whole.begin,
			  (struct activity){ .state = span->type,
					     .cause = span->flags & SPAN_SUSPENDED
							      ? name_for("suspended")
							      : 0 });
	}
	catch_up(walk);
}

static inline void
take_thread_span(struct walk *walk, const struct span_batch *batch, const struct raw_span *span)
{
	struct earliest *met = &walk->threads[span->thread];
	const struct earliest next = *met;

	*met = (struct earliest){ span->whole, span->type == SPAN_RUN ? STATE_RUNNING : span->type,
				  .cpu = span->cpu, .waker = NO_THREAD };
	if ((span->flags & (SPAN_WOKEN | SPAN_NO_DETAIL)) == SPAN_WOKEN) {
		const struct waker *waker = &batch->details[span - batch->spans].of.waker;

		met->by_interrupt = waker->is_interrupt;
		met->waker = waking_thread(waker) ? waker->thread->index : NO_THREAD;
		met->waking = waker->is_interrupt ? interrupt_value(waker->interrupt) : waker->time;
	}
	if (walk->current.thread && span->thread == walk->current.thread->index &&
	    span->whole.begin < walk->cursor)
		take_own_span(walk, batch, span, &next);
}

__attribute__((flatten)) static void
on_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	struct walk *walk = self;

	for (const struct raw_span *span = batch->spans + batch->count; span-- > batch->spans;) {
		reason_sweep_take(walk->sweep, batch, span);
		if (span->type <= SPAN_RUN)
			take_thread_span(walk, batch, span);
	}
	walk->filling->batch = batch;
	walk->filling =
		&walk->found[(size_t)(walk->filling - walk->found + 1) % G_N_ELEMENTS(walk->found)];
}

static void
give_steps(void *self)
{
	struct walk *walk = self;
	struct block_steps *block = &walk->found[walk->given++ % G_N_ELEMENTS(walk->found)];

	walk->sink.on_steps(walk->sink.self, block->steps, block->count);
	if (block->batch && walk->sink.on_block)
		walk->sink.on_block(walk->sink.self, block->batch);
	block->count = 0;
	block->batch = NULL;
}

static bool
may_matter(void *self, struct range covered)
{
	const struct path_subject *subject = &((const struct walk *)self)->subject;

	return covered.end >= subject->range.begin &&
	       (!subject->ends_awake || covered.begin <= subject->range.end);
}

GArray *
path_walk(struct analysis_run *causes, struct path_subject subject, struct step_sink sink,
	  GError **err)
{
	const struct query *query = causes->query;
	const size_t count = sched_thread_count(query->sched);
	g_autofree struct earliest *threads = g_new(struct earliest, count);
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct visit));
	g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(struct link));
	struct walk walk = { .sweeps_runs =
				     sink.interrupted && query->caps->kinds & KINDS_INTERRUPT,
			     .sink = sink,
			     .causes = causes,
			     .sched = query->sched,
			     .subject = subject,
			     .threads = threads,
			     .thread_count = count,
			     .cursor = subject.range.end,
			     .current = { subject.thread, subject.range.begin, ROOT_LINK },
			     .stack = stack,
			     .links = links,
			     .wake_up = name_for("wake-up"),
			     .timer = name_for("timer"),
			     .disk_io = name_for("disk I/O"),
			     .filling = walk.found };
	g_autoptr(ReasonSweep) sweep = walk.sweep =
		reason_sweep_new(query, (struct reason_sink){ &walk, on_reason, false });

	for (size_t state = 0; state < LIVE_STATES; state++)
		if (TYPES_ASLEEP & TYPE(state))
			walk.bare_causes[state] = name_for(bare_causes[state]);
	for (size_t i = 0; i < count; i++)
		threads[i] = (struct earliest){ .range = { TICKS_MAX, TICKS_MAX } };
	g_array_append_vals(links, &(struct link){ .thread = subject.thread }, 1);
	catch_up(&walk);

	const bool read = span_log_read(
		query->log,
		&(struct log_reader){ &walk, ~(type_set)0, may_matter, on_block, .backwards = true,
				      give_steps, .kinds = KINDS_OF_REASONS },
		err);

	/* An excerpt may lack a span that is due. */
	while (walk.current.thread) {
		step_back(&walk, 0, (struct activity){ 0 });
		catch_up(&walk);
	}
	reason_sweep_finish(sweep);
	give_steps(&walk);
	for (size_t i = 0; i < G_N_ELEMENTS(walk.found); i++)
		g_free(walk.found[i].steps);
	idmap_clear(&walk.link_numbers, NULL);
	return read ? g_steal_pointer(&links) : NULL;
}
