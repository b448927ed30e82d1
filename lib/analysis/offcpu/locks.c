/*
 * Time spent on each contended lock. Whatever the lock calls itself, the part of a contention that
 * its thread spent on a CPU is spinning, and the rest is blocking.
 */
#include "lib/analysis/offcpu/locks.h"

#include <inttypes.h>

#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/offcpu/futexes.h"
#include "lib/analysis/offcpu/own_function.h"
#include "lib/base/put.h"

/* This allows for a sleeping lock, its own spinlock, and the locks of interrupts on top. */
#define MAX_NESTED 4
#define THREADS_NAMED 3

static const struct column columns[] = {
	{ "lock", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "kind", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "process", "in process", COLUMN_NUMBER, COLUMN_DETAIL },
	AGG_ENTRY_COLUMNS,
	{ "spin", "spinning", COLUMN_DURATION, 0 },
	{ "blocked", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "use", "used as", COLUMN_TEXT, 0 },
	{ "contended", NULL, COLUMN_DURATION, COLUMN_DETAIL | COLUMN_COMPARED },
	{ "function", "in", COLUMN_TEXT, 0 },
	{ "waiters", NULL, COLUMN_TEXT, 0 },
	{ "waiter_id", NULL, COLUMN_ID, COLUMN_DETAIL },
	{ "wakers", "released by", COLUMN_TEXT, 0 },
	{ "waker_id", NULL, COLUMN_ID, COLUMN_DETAIL },
};

static const char *const use_names[] = {
	[USE_LOCK] = "lock",
	[USE_CONDITION] = "condition",
	[USE_JOIN] = "join",
};

static const char *const kind_names[] = {
	[SPINLOCK] = "spinlock",   [RWLOCK] = "rwlock",
	[MUTEX] = "mutex",	   [RWSEM] = "rwsem",
	[RT_MUTEX] = "rt-mutex",   [PERCPU_RWSEM] = "percpu-rwsem",
	[SEMAPHORE] = "semaphore", [WAIT_CHANNEL] = "wait channel",
	[FUTEX] = "futex",
};

struct contention {
	uint64_t address;
	ticks since;
	ticks blocked; /* inside the window */
	enum lock_kind kind;
	bool has_resumed;   /* its thread has been off the CPU, and was woken or ran again */
	bool is_unfinished; /* the trace ended first */
};

struct locks {
	struct analysis_run run;  /* a key in its map is (pid + 1) << 4 | kind */
	GArray *contenders;	  /* for each thread */
	GArray *open[MAX_NESTED]; /* a contention for each thread; apart, since few nest */
	struct lock_users users;  /* of all but wait channels */
	struct futexes futexes;
	bool has_ends;	     /* of contentions, which have a tracepoint of their own */
	uint64_t unfinished; /* that are in totals, but in no count */
	ticks longest_unfinished;
};

static enum lock_kind
kind_of(int32_t flags)
{
	const bool shared = flags & (LOCK_READ | LOCK_WRITE);

	if (flags <= 0)
		return SEMAPHORE;
	if (flags & (LOCK_WAIT_CHANNEL | LOCK_MUTEX))
		return flags & LOCK_MUTEX ? MUTEX : WAIT_CHANNEL;
	if (flags & (LOCK_PERCPU | LOCK_RT))
		return flags & LOCK_RT ? RT_MUTEX : PERCPU_RWSEM;
	if (flags & LOCK_SPIN)
		return shared ? RWLOCK : SPINLOCK;
	return shared ? RWSEM : SEMAPHORE;
}

static struct contender *
contender_of(struct locks *locks, const struct thread *thread)
{
	if (thread->index >= locks->contenders->len)
		g_array_set_size(locks->contenders, thread->index + 1);
	return &g_array_index(locks->contenders, struct contender, thread->index);
}

static struct contention *
open_at(const struct locks *locks, const struct thread *thread, size_t depth)
{
	return &g_array_index(locks->open[depth], struct contention, thread->index);
}

static void
start(void *self)
{
	struct locks *locks = self;

	g_array_set_size(locks->contenders, 0);
	lock_users_clear(&locks->users);
	locks->futexes.any = locks->has_ends = false;
	locks->unfinished = locks->longest_unfinished = 0;
}

G_GNUC_NO_INLINE static void
add_users(struct locks *locks, struct lock_id id, const struct thread *thread, struct range whole,
	  bool is_unfinished)
{
	struct lock_usage *usage = lock_users_get(&locks->users, id);
	const struct contender *contender = contender_of(locks, thread);
	const struct range bounds = query_held_bounds(locks->run.query);
	const ticks seen = range_length(range_clip(whole, bounds));

	usage->kind = kind_names[id.key & 0xf];
	usage->count += !is_unfinished && whole.end < bounds.end;
	usage->total += seen;
	if (contender->slept >= whole.begin &&
	    (!usage->stack || range_length(whole) >= range_length(usage->longest)))
		usage->stack = contender->stack;
	if (range_length(whole) >= range_length(usage->longest)) {
		usage->longest = whole;
		usage->longest_waiter = thread;
	}
	lock_threads_add(&usage->waiters, thread, seen);
	if (!is_unfinished)
		lock_threads_add(&usage->releasers, waker_since(contender, whole.begin), seen);
}

static void
add_contention(struct locks *locks, const struct thread *thread,
	       const struct contention *contention, ticks end, uint16_t cpu)
{
	const struct range whole = { contention->since, end },
			   bounds = query_held_bounds(locks->run.query);

	if (!query_selects_thread_at(locks->run.query, thread, end) ||
	    !query_selects_cpu(locks->run.query, cpu) || end < bounds.begin ||
	    whole.begin >= bounds.end || gaps_overlap(sched_gaps(locks->run.query->sched), whole))
		return;

	const struct lock_id id = lock_id_of(thread, contention->kind, contention->address);
	struct agg_entry *entry = agg_map_get_at(
		&locks->run.agg_map,
		subject_at(locks->run.query, locks->run.options.by, thread, cpu, end), id.key,
		id.address);
	/* A thread that is stuck must not pass a limit. */
	const bool counts =
		locks->run.options.has_limits || (!contention->is_unfinished && end < bounds.end);

	agg_entry_add(entry, whole, range_clip(whole, bounds), counts);
	if (contention->is_unfinished && !counts) {
		locks->unfinished++;
		locks->longest_unfinished = MAX(locks->longest_unfinished, range_length(whole));
	}
	entry->own_sum += contention->blocked;
	if (contention->kind != WAIT_CHANNEL)
		add_users(locks, id, thread, whole, contention->is_unfinished);
}

static void
push(struct locks *locks, const struct thread *thread, size_t depth, struct contention contention)
{
	if (!locks->open[depth])
		locks->open[depth] = g_array_new(FALSE, FALSE, sizeof(struct contention));
	if (thread->index >= locks->open[depth]->len)
		g_array_set_size(locks->open[depth], thread->index + 1);
	*open_at(locks, thread, depth) = contention;
}

static void
begin_contention(struct locks *locks, const struct thread *thread, const struct event *event)
{
	struct contender *contender = contender_of(locks, thread);
	const struct contention *top =
		contender->depth ? open_at(locks, thread, contender->depth - 1) : NULL;

	/* A mutex begins again when it stops spinning; a sleep that never slept is over. */
	if (top && top->kind == WAIT_CHANNEL)
		contender->depth--;
	else if (top && top->address == event->address &&
		 (event->address != TASK_NONE || top->kind == kind_of(event->number)))
		return;
	if (contender->depth == MAX_NESTED)
		contender->depth = 0;
	push(locks, thread, contender->depth++,
	     (struct contention){ event->address, event->time, .kind = kind_of(event->number) });
}

static void
end_contention(struct locks *locks, const struct thread *thread, const struct event *event)
{
	struct contender *contender = contender_of(locks, thread);

	locks->has_ends = true;
	for (size_t depth = contender->depth; depth-- > 0;) {
		const struct contention *contention = open_at(locks, thread, depth);

		if (contention->address == event->address || contention->kind == WAIT_CHANNEL) {
			add_contention(locks, thread, contention, event->time, event->cpu);
			contender->depth = depth;
			return;
		}
	}
}

static void
on_event(void *self, const struct observed_event *observed)
{
	if (observed->task && observed->event->kind == EVENT_LOCK_BEGIN)
		begin_contention(self, observed->task, observed->event);
	else if (observed->task)
		end_contention(self, observed->task, observed->event);
}

/* If no contention ends, ends may not be traced. Then only an unbroken sleep shows one to last. */
static bool
is_still_contended(const struct locks *locks, const struct contention *contention,
		   enum thread_state state)
{
	return contention->kind != WAIT_CHANNEL &&
	       (locks->has_ends || (state == STATE_BLOCKED && !contention->has_resumed &&
				    contention->kind != SPINLOCK && contention->kind != RWLOCK));
}

/* Adds the kernel locks that a thread was contending for when the trace last knew its state. */
static void
add_unfinished(struct locks *locks, const struct thread *thread, enum thread_state state, ticks end,
	       uint16_t cpu)
{
	struct contender *contender = contender_of(locks, thread);

	while (contender->depth) {
		struct contention *contention = open_at(locks, thread, --contender->depth);

		contention->is_unfinished = true;
		/* A thread that has returned to its program is in no kernel lock. */
		if (contention->since < end && contention->since >= contender->returned &&
		    is_still_contended(locks, contention, state))
			add_contention(locks, thread, contention, end, cpu);
	}
}

G_GNUC_NO_INLINE static void
take_open_span(struct locks *locks, const struct span *span)
{
	const struct contender *contender = contender_of(locks, span->thread);
	const struct syscall *call = &span->detail->syscall;

	add_unfinished(locks, span->thread, span->type, span->whole.end, span->cpu);
	if (futexes_is_in_lock(&locks->futexes, contender, span))
		add_contention(locks, span->thread,
			       &(struct contention){ call->first_argument, call->since,
						     contender->blocked_in_call, FUTEX,
						     .is_unfinished = true },
			       span->whole.end, span->cpu);
}

/* Runs are not observed, so a thread that spins to the end is found after the pass. */
static void
add_spinners(struct locks *locks)
{
	const struct query *query = locks->run.query;

	for (size_t i = 0; i < locks->contenders->len; i++) {
		if (!g_array_index(locks->contenders, struct contender, i).depth)
			continue;

		const struct thread *thread = sched_thread(query->sched, i);

		if (!thread->died && !thread->idle && thread->status.state != STATE_UNKNOWN)
			add_unfinished(locks, thread, thread->status.state, query_extent(query).end,
				       thread->status.cpu);
	}
}

static void
take_off_cpu(struct locks *locks, const struct span *span)
{
	struct contender *contender = contender_of(locks, span->thread);

	if (span->type == STATE_UNKNOWN) { /* its end may be among what is missing */
		while (contender->depth &&
		       open_at(locks, span->thread, contender->depth - 1)->since < span->whole.end)
			contender->depth--;
		return;
	}
	if (locks->run.observer.needs & NEEDS_STACKS && span->type != STATE_RUNNABLE) {
		contender->slept = span->whole.begin;
		contender->stack = span->detail->of.stack;
	}
	if (locks->run.observer.needs & NEEDS_SYSCALLS) {
		if (span->detail->syscall.active)
			add_time_in_call(contender, span);
		if (span_waker(span)) {
			contender->waker = waking_thread(span_waker(span));
			contender->woken = span_waker(span)->time;
		}
	}
	for (size_t depth = 0; depth < contender->depth; depth++) {
		struct contention *contention = open_at(locks, span->thread, depth);

		contention->blocked += range_length(
			range_clip(span->seen, (struct range){ contention->since, TICKS_MAX }));
		contention->has_resumed |=
			!(span->flags & SPAN_OPEN) && span->whole.begin >= contention->since;
	}
	if (G_UNLIKELY(span->flags & SPAN_OPEN))
		take_open_span(locks, span);
	/* tsleep's exit has a probe of its own, which is often not enabled. */
	if (contender->depth &&
	    open_at(locks, span->thread, contender->depth - 1)->kind == WAIT_CHANNEL &&
	    span->type == STATE_OFF)
		add_contention(locks, span->thread,
			       open_at(locks, span->thread, --contender->depth), span->whole.end,
			       span->cpu);
}

static void
take_syscall(struct locks *locks, const struct span *call)
{
	struct contender *contender = contender_of(locks, call->thread);
	uint64_t address;

	if (futexes_take_call(&locks->futexes, contender, call, &address))
		add_contention(locks, call->thread,
			       &(struct contention){ address, call->detail->syscall.since,
						     contender->blocked_in_call, .kind = FUTEX },
			       call->whole.end, call->cpu);
}

static void
on_span(void *self, const struct span *span)
{
	(span->type == SPAN_SYSCALL ? take_syscall : take_off_cpu)(self, span);
}

/* `usage` may be NULL. */
static enum lock_use
use_of(const struct locks *locks, struct lock_id id, const struct lock_usage *usage)
{
	if ((id.key & 0xf) != FUTEX)
		return (id.key & 0xf) == WAIT_CHANNEL ? USE_UNKNOWN : USE_LOCK;
	return usage ? futex_use(usage, locks->contenders) : USE_UNKNOWN;
}

GPtrArray *
locks_contended(const struct analysis_run *run)
{
	const struct locks *locks = (const struct locks *)run;
	g_autoptr(GPtrArray) all = lock_users_sorted(&locks->users);
	GPtrArray *contended = g_ptr_array_new();

	for (size_t i = 0; i < all->len; i++) {
		struct lock_usage *usage = all->pdata[i];

		if (!usage->total || use_of(locks, usage->id, usage) != USE_LOCK)
			continue;
		usage->function = own_function(run->query, usage->stack);
		g_ptr_array_add(contended, usage);
	}
	return contended;
}

/* Puts the names of the first few threads, each once, and the id of the first. */
static void
put_threads(struct table *table, const struct query *query, const struct lock_threads *list)
{
	const char *names[THREADS_NAMED + 2] = { NULL };
	size_t count = 0;
	bool has_more = list->has_more;

	for (size_t i = 0; i < list->count; i++) {
		const char *name = query_thread_name(query, list->threads[i]);

		if (g_strv_contains(names, name))
			continue;
		if (count < THREADS_NAMED)
			names[count++] = name;
		else
			has_more = true;
	}
	names[count] = has_more ? "..." : NULL;

	g_autofree char *text = count ? g_strjoinv(", ", (char **)names) : NULL;

	table_put_text(table, text);
	table_put_thread_id(table, query, list->threads[0]);
}

static void
put_usage(const struct locks *locks, const struct agg_entry *entry, struct table *table)
{
	static const struct lock_threads nobody;
	const struct lock_id id = { entry->address, entry->key };
	const struct lock_usage *usage = lock_users_find(&locks->users, id);
	const enum lock_use use = use_of(locks, id, usage);

	table_put_name(table, use_names[use]);
	table_put_duration_if(table, use != USE_UNKNOWN, use == USE_LOCK ? entry->total : 0);
	table_put_name(table, usage ? own_function(locks->run.query, usage->stack) : NULL);
	put_threads(table, locks->run.query, usage ? &usage->waiters : &nobody);
	put_threads(table, locks->run.query, usage ? &usage->releasers : &nobody);
}

static void
put_row(void *self, const struct agg_entry *entry, struct table *table)
{
	const struct locks *locks = self;
	const uint32_t process = entry->key >> 4;
	const bool has_switches = locks->run.query->caps->switches;
	char text[2 + PUT_NUMBER_ROOM];

	*put_hex(put_literal(text, "0x"), entry->address) = '\0';
	table_put_text(table, entry->address == TASK_NONE ? NULL : text);
	table_put_name(table, kind_names[entry->key & 0xf]);
	table_put_count_if(table, process, process - 1);
	agg_entry_put(entry, table);
	table_put_duration_if(table, has_switches,
			      entry->total - MIN(entry->own_sum, entry->total));
	table_put_duration_if(table, has_switches, entry->own_sum);
	put_usage(locks, entry, table);
}

static bool
begin(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	struct locks *locks = (struct locks *)run;

	locks->contenders = g_array_new(FALSE, TRUE, sizeof(struct contender));
	futexes_init(&locks->futexes, &locks->users, &run->syscalls);
	if (run->query->info->lacks_stacks)
		run->observer.payloads = 0;
	else
		run->observer.needs |= NEEDS_STACKS;
	if (!run->query->info->foreign_syscalls) {
		run->observer.types |= TYPE(SPAN_SYSCALL);
		run->observer.needs |= NEEDS_SYSCALLS | NEEDS_WAKERS;
		run->observer.scope |=
			ANY_THREAD; /* what a futex is does not depend on the filter */
	}
	return true;
}

/* Later sorts are stable, so this orders the rows that are equally contended. */
static void
order_by_total(struct table *table)
{
	g_autoptr(View) view = view_new(table, &(struct view_request){ .sort = "total" }, NULL);

	table_keep_rows(table, view->rows);
}

static void
note_unfinished(struct table *table, const struct locks *locks)
{
	g_autofree char *longest = duration_text(locks->longest_unfinished, table->hz);

	if (locks->unfinished == 1)
		table_note(table,
			   "A contention of %s had not ended when the trace did; it is in the "
			   "total, but not in count or max.",
			   longest);
	else if (locks->unfinished)
		table_note(table,
			   "%" PRIu64 " contentions, the longest of %s, had not ended when the "
			   "trace did; they are in the totals, but not in count or max.",
			   locks->unfinished, longest);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct locks *locks = (struct locks *)run;
	const bool has_futexes = locks->futexes.any;
	const struct agg_layout layout = { columns, G_N_ELEMENTS(columns), .put_row = put_row,
					   .sort = has_futexes ? "contended" : "total" };

	if (!need_events(run->query,
			 KINDS_LOCK | (run->observer.needs & NEEDS_SYSCALLS ? KINDS_SYSCALL : 0),
			 "lock events or system calls",
			 "lock:contention_begin and contention_end, and raw_syscalls for futexes "
			 "(-e lock -e raw_syscalls)",
			 err))
		return NULL;
	add_spinners(locks);

	struct table *table = agg_table(run, &layout, err);

	if (!table)
		return NULL;
	if (has_futexes)
		order_by_total(table);
	note_unfinished(table, locks);
	note_user_frames(table, run->query);
	return table;
}

static void
clear(struct analysis_run *run)
{
	struct locks *locks = (struct locks *)run;

	g_array_unref(locks->contenders);
	lock_users_clear(&locks->users);
	for (size_t depth = 0; depth < MAX_NESTED; depth++)
		g_clear_pointer(&locks->open[depth], g_array_unref);
}

const struct analysis locks_analysis = {
	.name = "locks",
	.purpose = "the most contended locks and futexes: who waited, and who released",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.names_syscalls = true,
	.cut = { "a contention", NULL },
	.size = sizeof(struct locks),
	.begin = begin,
	.observer = { .types = TYPES_OFF_CPU | TYPE(STATE_UNKNOWN),
		      .kinds = KINDS_LOCK,
		      .payloads = KINDS_WITH_STACKS,
		      .starts_at = KINDS_LOCK | KINDS_SYSCALL | KIND(EVENT_SNAPSHOT),
		      .scope = ANY_PLACE | ANY_EVENT,
		      .start = start,
		      .on_span = on_span,
		      .on_event = on_event },
	.finish = finish,
	.clear = clear,
};
