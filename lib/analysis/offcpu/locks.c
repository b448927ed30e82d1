/*
 * Time spent on each contended lock. Whatever the lock calls itself, the part of a contention that
 * its thread spent on a CPU is spinning, and the rest is blocking.
 */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/base/put.h"

/* This allows for a sleeping lock, its own spinlock, and the locks of interrupts on top. */
#define MAX_NESTED 4

static const struct column columns[] = {
	{ "lock", NULL, COLUMN_TEXT, COLUMN_JOINS },   { "kind", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "process", "in process", COLUMN_NUMBER, 0 }, AGG_ENTRY_COLUMNS,
	{ "spin", "spinning", COLUMN_DURATION, 0 },    { "blocked", NULL, COLUMN_DURATION, 0 },
};

enum lock_kind {
	SPINLOCK,
	RWLOCK,
	MUTEX,
	RWSEM,
	RT_MUTEX,
	PERCPU_RWSEM,
	SEMAPHORE,
	WAIT_CHANNEL,
	FUTEX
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
};

struct contender {
	size_t depth;	     /* of its open contentions */
	ticks slept_in_call; /* when the system call began in which it last slept, plus 1 */
	ticks blocked_in_call;
};

struct locks {
	struct analysis_run run;  /* a key in its map is (pid + 1) << 4 | kind */
	GArray *contenders;	  /* for each thread */
	GArray *open[MAX_NESTED]; /* a contention for each thread; apart, since few nest */
	name_id futex, futex_time64, futex_wait, futex_waitv;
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
}

static void
add_contention(struct locks *locks, const struct thread *thread,
	       const struct contention *contention, ticks end, uint16_t cpu)
{
	const struct range whole = { contention->since, end }, bounds = locks->run.query->bounds;

	if (!query_selects_thread(locks->run.query, thread) ||
	    !query_selects_cpu(locks->run.query, cpu) || end < bounds.begin ||
	    whole.begin >= bounds.end || gaps_overlap(sched_gaps(locks->run.query->sched), whole))
		return;

	/* A futex's address means something only within its process. */
	const uint32_t process = contention->kind == FUTEX ? (uint32_t)(thread->pid + 1) : 0;
	struct agg_entry *entry =
		agg_map_get_at(&locks->run.agg_map, subject_of(locks->run.options.by, thread, cpu),
			       process << 4 | contention->kind, contention->address);

	agg_entry_add(entry, whole, range_clip(whole, bounds), end < bounds.end);
	entry->own_sum += contention->blocked;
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
	     (struct contention){ event->address, event->time, 0, kind_of(event->number) });
}

static void
end_contention(struct locks *locks, const struct thread *thread, const struct event *event)
{
	struct contender *contender = contender_of(locks, thread);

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

static void
add_time_in_call(struct contender *contender, const struct span *span)
{
	const ticks call = span->detail->syscall.since + 1;

	if (contender->slept_in_call != call && span->type != STATE_RUNNABLE) {
		contender->slept_in_call = call;
		contender->blocked_in_call = 0;
	}
	if (contender->slept_in_call == call)
		contender->blocked_in_call += range_length(span->seen);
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
	if (locks->run.observer.needs & NEEDS_SYSCALLS && span->detail->syscall.active)
		add_time_in_call(contender, span);
	for (size_t depth = 0; depth < contender->depth; depth++) {
		struct contention *contention = open_at(locks, span->thread, depth);

		contention->blocked += range_length(
			range_clip(span->seen, (struct range){ contention->since, TICKS_MAX }));
	}
	/* tsleep's exit has a probe of its own, which is often not enabled. */
	if (contender->depth &&
	    open_at(locks, span->thread, contender->depth - 1)->kind == WAIT_CHANNEL &&
	    span->type == STATE_OFF && !(span->flags & SPAN_OPEN))
		add_contention(locks, span->thread,
			       open_at(locks, span->thread, --contender->depth), span->whole.end,
			       span->cpu);
}

/* Only a call that slept was contended; the others wake, or find the futex changed. */
static void
take_syscall(struct locks *locks, const struct span *span)
{
	const struct contender *contender = contender_of(locks, span->thread);

	if (contender->slept_in_call != span->detail->syscall.since + 1)
		return;

	const name_id name = syscall_name(&locks->run.syscalls, &span->detail->syscall);
	/* futex_waitv is given a list, and the trace does not show the futexes on it. */
	const bool takes_list = name == locks->futex_waitv;
	const struct contention contention = { takes_list ? TASK_NONE
							  : span->detail->syscall.first_argument,
					       span->detail->syscall.since,
					       contender->blocked_in_call, FUTEX };

	if (takes_list || name == locks->futex || name == locks->futex_time64 ||
	    name == locks->futex_wait)
		add_contention(locks, span->thread, &contention, span->whole.end, span->cpu);
}

static void
on_span(void *self, const struct span *span)
{
	(span->type == SPAN_SYSCALL ? take_syscall : take_off_cpu)(self, span);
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
}

static bool
begin(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	struct locks *locks = (struct locks *)run;

	locks->contenders = g_array_new(FALSE, TRUE, sizeof(struct contender));
	locks->futex = name_for("futex");
	locks->futex_time64 = name_for("futex_time64");
	locks->futex_wait = name_for("futex_wait");
	locks->futex_waitv = name_for("futex_waitv");
	if (!run->query->info->foreign_syscalls) {
		run->observer.types |= TYPE(SPAN_SYSCALL);
		run->observer.needs |= NEEDS_SYSCALLS;
	}
	return true;
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	static const struct agg_layout layout = { columns, G_N_ELEMENTS(columns),
						  .put_row = put_row };

	if (!need_events(run->query,
			 KINDS_LOCK | (run->observer.needs & NEEDS_SYSCALLS ? KINDS_SYSCALL : 0),
			 "lock events or system calls",
			 "lock:contention_begin and contention_end, and raw_syscalls for futexes "
			 "(-e lock -e raw_syscalls)",
			 err))
		return NULL;
	return agg_table(run, &layout, err);
}

static void
clear(struct analysis_run *run)
{
	struct locks *locks = (struct locks *)run;

	g_array_unref(locks->contenders);
	for (size_t depth = 0; depth < MAX_NESTED; depth++)
		g_clear_pointer(&locks->open[depth], g_array_unref);
}

const struct analysis locks_analysis = {
	.name = "locks",
	.purpose = "spinning and blocking on each lock, futex and wait channel",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.names_syscalls = true,
	.size = sizeof(struct locks),
	.begin = begin,
	.observer = { .types = TYPES_OFF_CPU | TYPE(STATE_UNKNOWN),
		      .kinds = KINDS_LOCK,
		      .scope = ANY_PLACE | ANY_EVENT,
		      .start = start,
		      .on_span = on_span,
		      .on_event = on_event },
	.finish = finish,
	.clear = clear,
};
