/*
 * Time spent on each contended lock. Whatever the lock calls itself, the part of a contention that
 * its thread spent on a CPU is spinning, and the rest is blocking.
 */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/threads/syscall_names.h"
#include "lib/base/put.h"

/* A sleeping lock, its own spinlock, and those of the interrupts on top. */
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
	struct agg_map agg_map;	  /* a key is a process above a kind */
	GArray *contenders;	  /* for each thread */
	GArray *open[MAX_NESTED]; /* a contention for each thread; apart, since few nest */
	struct syscall_names *syscalls;
	name_id futex, futex_time64, futex_wait, futex_waitv;
	const struct query *query;
	enum grouping by;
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

	agg_map_clear(&locks->agg_map);
	g_array_set_size(locks->contenders, 0);
}

static void
book(struct locks *locks, const struct thread *thread, const struct contention *contention,
     ticks end, uint16_t cpu)
{
	const struct range whole = { contention->since, end }, bounds = query_bounds(locks->query);

	if (!thread->selected || !query_selects_cpu(locks->query, cpu) || end < bounds.begin ||
	    whole.begin >= bounds.end || gaps_overlap(sched_gaps(query_sched(locks->query)), whole))
		return;

	/* A futex's address means something only within its process. */
	const uint32_t process = contention->kind == FUTEX ? (uint32_t)(thread->pid + 1) : 0;
	struct agg_entry *agg_entry =
		agg_map_agg_entry_at(&locks->agg_map, subject_of(locks->by, thread, cpu),
				     process << 4 | contention->kind, contention->address);

	agg_entry_add(agg_entry, whole, range_clip(whole, bounds), end < bounds.end);
	agg_entry->extra += contention->blocked;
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
begin(struct locks *locks, const struct thread *thread, const struct event *event)
{
	struct contender *contender = contender_of(locks, thread);
	const struct contention *top =
		contender->depth ? open_at(locks, thread, contender->depth - 1) : NULL;

	/* A mutex begins again when it stops spinning; a sleep that never slept is over. */
	if (top && top->kind == WAIT_CHANNEL)
		contender->depth--;
	else if (top && top->address == event->address)
		return;
	if (contender->depth == MAX_NESTED)
		contender->depth = 0;
	push(locks, thread, contender->depth++,
	     (struct contention){ event->address, event->time, 0, kind_of(event->number) });
}

static void
finish(struct locks *locks, const struct thread *thread, const struct event *event)
{
	struct contender *contender = contender_of(locks, thread);

	for (size_t depth = contender->depth; depth-- > 0;) {
		const struct contention *contention = open_at(locks, thread, depth);

		if (contention->address == event->address || contention->kind == WAIT_CHANNEL) {
			book(locks, thread, contention, event->time, event->cpu);
			contender->depth = depth;
			return;
		}
	}
}

static void
hear_event(void *self, const struct event *event, const struct thread *task,
	   const struct thread *other G_GNUC_UNUSED)
{
	if (task && event->kind == EVENT_LOCK_BEGIN)
		begin(self, task, event);
	else if (task)
		finish(self, task, event);
}

static void
note_time_in_call(struct contender *contender, const struct span *span)
{
	const ticks call = span->thread->syscall.since + 1;

	if (contender->slept_in_call != call && span->state != STATE_RUNNABLE) {
		contender->slept_in_call = call;
		contender->blocked_in_call = 0;
	}
	if (contender->slept_in_call == call)
		contender->blocked_in_call += range_length(span->seen);
}

static void
hear_span(void *self, const struct span *span)
{
	struct locks *locks = self;
	struct contender *contender = contender_of(locks, span->thread);

	if (span->state == STATE_UNKNOWN) { /* its end may be among what is missing */
		while (contender->depth &&
		       open_at(locks, span->thread, contender->depth - 1)->since < span->whole.end)
			contender->depth--;
		return;
	}
	if (span->thread->syscall.active)
		note_time_in_call(contender, span);
	for (size_t depth = 0; depth < contender->depth; depth++) {
		struct contention *contention = open_at(locks, span->thread, depth);

		contention->blocked += range_length(
			range_clip(span->seen, (struct range){ contention->since, TICKS_MAX }));
	}
	/* tsleep's exit has a probe of its own, which is often not enabled. */
	if (contender->depth &&
	    open_at(locks, span->thread, contender->depth - 1)->kind == WAIT_CHANNEL &&
	    span->state == STATE_OFF && !span->open)
		book(locks, span->thread, open_at(locks, span->thread, --contender->depth),
		     span->whole.end, span->cpu);
}

/* Only a call that slept was contended; the others wake, or find the futex changed. */
static void
hear_syscall(void *self, const struct syscall_span *span)
{
	struct locks *locks = self;
	const struct contender *contender = contender_of(locks, span->thread);

	if (contender->slept_in_call != span->call->since + 1)
		return;

	const name_id name = syscall_name(locks->syscalls, span->call);
	/* futex_waitv is given a list, and the trace does not show the futexes on it. */
	const bool takes_list = name == locks->futex_waitv;
	const struct contention contention = { takes_list ? TASK_NONE : span->call->first_argument,
					       span->call->since, contender->blocked_in_call,
					       FUTEX };

	if (takes_list || name == locks->futex || name == locks->futex_time64 ||
	    name == locks->futex_wait)
		book(locks, span->thread, &contention, span->whole.end, span->cpu);
}

static void
put_row(void *self, const struct agg_entry *agg_entry, struct table *table)
{
	const struct locks *locks = self;
	const uint32_t process = agg_entry->key >> 4;
	const bool has_switches = trace_caps(query_sched(locks->query))->switches;
	char text[2 + PUT_NUMBER_ROOM];

	*put_hex(put_literal(text, "0x"), agg_entry->address) = '\0';
	table_put_text(table, agg_entry->address == TASK_NONE ? NULL : text);
	table_put_name(table, kind_names[agg_entry->key & 0xf]);
	table_put_count_if(table, process, process - 1);
	agg_entry_put(agg_entry, table);
	table_put_duration_if(table, has_switches,
			      agg_entry->total - MIN(agg_entry->extra, agg_entry->total));
	table_put_duration_if(table, has_switches, agg_entry->extra);
}

static struct table *
answer(struct query *query, const struct analysis_options *options, GError **err)
{
	g_auto(SyscallNames) syscalls = { 0 };
	struct locks locks = {
		.contenders = g_array_new(FALSE, TRUE, sizeof(struct contender)),
		.syscalls = &syscalls,
		.futex = name_for("futex"),
		.futex_time64 = name_for("futex_time64"),
		.futex_wait = name_for("futex_wait"),
		.futex_waitv = name_for("futex_waitv"),
		.query = query,
		.by = options->by,
	};
	const struct observer observer = {
		.self = &locks,
		.start = start,
		.span = hear_span,
		.syscall = trace_info(query_trace(query))->ids_are_addresses ? NULL : hear_syscall,
		.event = hear_event,
		.states = ~STATE(STATE_RUNNING),
		.kinds = KINDS_LOCK,
		.replay = true,
		.everywhere = true,
	};
	const struct agg_map_layout layout = { columns, G_N_ELEMENTS(columns),
					       &locks,	put_row,
					       NULL,	NULL };
	const bool ran = syscall_names_init(&syscalls, query, options->machine, err) &&
			 query_run(query, &observer, err);
	struct table *table = NULL;

	g_array_unref(locks.contenders);
	for (size_t depth = 0; depth < MAX_NESTED; depth++)
		g_clear_pointer(&locks.open[depth], g_array_unref);
	if (ran &&
	    need_events(query, KINDS_LOCK | (observer.syscall ? KINDS_SYSCALL : 0),
			"lock events or system calls",
			"lock:contention_begin and contention_end, and raw_syscalls for futexes "
			"(-e lock -e raw_syscalls)",
			err))
		table = agg_map_table(&locks.agg_map, query, options, &layout, err);
	if (table)
		note_unnamed_syscalls(table, query, &syscalls);
	agg_map_clear(&locks.agg_map);
	return table;
}

const struct analysis locks_analysis = {
	.name = "locks",
	.purpose = "spinning and blocking on each lock, futex and wait channel",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.answer = answer,
};
