/* The longest sleeps: what each was for, and who ended it. */
#include <inttypes.h>

#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/waits/wait_cells.h"

#define USUAL_SLEEPS 100
#define MAX_SLEEPS 10000

static const struct column columns[] = {
	{ "start", "at", COLUMN_TIME, 0 },
	{ "sleep", "slept", COLUMN_DURATION, COLUMN_COMPARED },
	{ "id", NULL, COLUMN_ID, 0 },
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "pid", NULL, COLUMN_NUMBER, COLUMN_DETAIL },
	{ "cpu", NULL, COLUMN_NUMBER, COLUMN_DETAIL },
	{ "state", NULL, COLUMN_TEXT, 0 },
	{ "cause", NULL, COLUMN_TEXT, 0 },
	{ "function", "in", COLUMN_TEXT, 0 },
	{ "open", "never ended", COLUMN_FLAG, COLUMN_RARE },
	{ "waker", "woken by", COLUMN_TEXT, 0 },
	{ "waker_id", NULL, COLUMN_ID, COLUMN_DETAIL },
	{ "interval", "why -i", COLUMN_TEXT, COLUMN_WHOLE },
};

struct sleep {
	struct range range; /* from the switch-out to the wake-up; it may begin before the window */
	const struct thread *thread;
	name_id cause;
	stack_id stack;
	enum thread_state state;
	uint16_t cpu; /* that it left; may be CPU_NONE */
	bool open;    /* the trace ended first */
	bool woken;   /* by `waker`; otherwise the trace does not say what ended it */
	struct waker waker;
};

struct sleeps {
	struct analysis_run run;
	struct analysis_run *causes; /* it only names them, and observes nothing */
	GArray *longest;	     /* of struct sleep */
	GArray *latest; /* for each thread, the place in `longest` of its last sleep, plus 1 */
	guint limit;
	ticks least; /* no shorter sleep can still be among the longest */
	uint64_t count;
};

static void
start(void *self)
{
	struct sleeps *sleeps = self;

	g_array_set_size(sleeps->longest, 0);
	g_array_set_size(sleeps->latest, 0);
	sleeps->least = sleeps->count = 0;
}

static int
compare_sleeps(const void *left, const void *right)
{
	const struct sleep *a = left, *b = right;

	return compare_thread_spans(a->range, a->thread, b->range, b->thread);
}

static void
keep_longest(struct sleeps *sleeps)
{
	g_array_sort(sleeps->longest, compare_sleeps);
	if (sleeps->longest->len < sleeps->limit)
		return;
	g_array_set_size(sleeps->longest, sleeps->limit);
	sleeps->least =
		range_length(g_array_index(sleeps->longest, struct sleep, sleeps->limit - 1).range);
}

static inline guint *
latest_of(const struct sleeps *sleeps, const struct thread *thread)
{
	return &g_array_index(sleeps->latest, guint, thread->index);
}

/* Sorting only when there are twice too many keeps the cost of each sleep small. */
static void
make_room(struct sleeps *sleeps)
{
	const struct sleep *all = (const void *)sleeps->longest->data;

	for (guint i = 0; i < sleeps->longest->len; i++)
		*latest_of(sleeps, all[i].thread) = 0;
	keep_longest(sleeps);
	for (guint i = 0; i < sleeps->longest->len; i++) {
		guint *latest = latest_of(sleeps, all[i].thread);

		if (!*latest || all[*latest - 1].range.end < all[i].range.end)
			*latest = i + 1;
	}
}

G_GNUC_NO_INLINE static void
add_sleep(struct sleeps *sleeps, const struct span *span)
{
	const struct sleep sleep = { .range = span->whole,
				     .thread = span->thread,
				     .cause = causes_name(sleeps->causes, span),
				     .stack = sleeps->run.observer.needs & NEEDS_STACKS
						      ? span->detail->of.stack
						      : 0,
				     .state = span->type,
				     .cpu = span->cpu,
				     .open = span->flags & SPAN_OPEN };

	if (sleeps->longest->len / 2 >= sleeps->limit)
		make_room(sleeps);
	if (span->thread->index >= sleeps->latest->len)
		g_array_set_size(sleeps->latest, span->thread->index + 1);
	*latest_of(sleeps, span->thread) = g_array_append_val(sleeps->longest, sleep)->len;
}

/* Only the wait that follows a sleep says who ended it. */
static void
take_wait(struct sleeps *sleeps, const struct span *wait)
{
	if (wait->thread->index >= sleeps->latest->len || !*latest_of(sleeps, wait->thread))
		return;

	guint *latest = latest_of(sleeps, wait->thread);
	struct sleep *sleep = &g_array_index(sleeps->longest, struct sleep, *latest - 1);

	*latest = 0;
	if (sleep->range.end == wait->whole.begin && span_waker(wait) && !sleep->woken) {
		sleep->woken = true;
		sleep->waker = *span_waker(wait);
	}
}

static void
on_span(void *self, const struct span *span)
{
	struct sleeps *sleeps = self;

	if (span->type == STATE_RUNNABLE) {
		take_wait(sleeps, span);
	} else if (span->in_selection && causes_include(sleeps->causes, span)) {
		sleeps->count++;
		if (range_length(span->whole) >= sleeps->least)
			add_sleep(sleeps, span);
	}
}

static name_id
cause_of(const struct sleeps *sleeps, const struct sleep *sleep)
{
	return sleep->woken && sleep->waker.is_interrupt
		       ? causes_after_interrupt(sleeps->causes, sleep->cause, sleep->state,
						sleep->waker.interrupt)
		       : sleep->cause;
}

static void
put_row(struct table *table, const struct sleeps *sleeps, const struct sleep *sleep)
{
	const struct query *query = sleeps->run.query;
	const struct range extent = query_extent(query);
	g_autofree char *interval = interval_exactly(sleep->range, query);

	/* In an excerpt, it may have begun before the first event. */
	table_put_duration_if(table, sleep->range.begin >= extent.begin,
			      sleep->range.begin - extent.begin);
	table_put_duration(table, range_length(sleep->range));
	table_put_thread_id(table, query, sleep->thread);
	table_put_text(table, query_thread_name(query, sleep->thread));
	table_put_count_if(table, sleep->thread->pid != PID_NONE, (uint64_t)sleep->thread->pid);
	table_put_count_if(table, sleep->cpu != CPU_NONE, sleep->cpu);
	table_put_name(table, bare_causes[sleep->state]);
	table_put_name(table, name_text(cause_of(sleeps, sleep)));
	table_put_name(table, causes_function(sleeps->causes, sleep->stack));
	table_put_count(table, sleep->open);
	put_waker(table, query, sleep->woken ? &sleep->waker : NULL, NULL);
	table_put_text(table, interval);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct sleeps *sleeps = (struct sleeps *)run;

	if (!query_need_switches(run->query, err))
		return NULL;

	struct table *table = table_new(columns, G_N_ELEMENTS(columns), run->query->hz);

	keep_longest(sleeps);
	for (guint i = 0; i < sleeps->longest->len; i++)
		put_row(table, sleeps, &g_array_index(sleeps->longest, struct sleep, i));
	table->sort = "sleep";
	causes_add_notes(sleeps->causes, table);
	note_wakers(table, run->query);
	if (sleeps->count > sleeps->longest->len && !run->options.in_report)
		table_note(table,
			   "Of %" PRIu64 " sleeps, these are from the longest %u; --top N asks for "
			   "up to 10,000.",
			   sleeps->count, sleeps->longest->len);
	return table;
}

static bool
begin(struct analysis_run *run, GError **err)
{
	struct sleeps *sleeps = (struct sleeps *)run;
	const unsigned top = run->options.top;

	sleeps->limit = top == TOP_UNSET ? USUAL_SLEEPS : top ? MIN(top, MAX_SLEEPS) : MAX_SLEEPS;
	sleeps->longest = g_array_new(FALSE, FALSE, sizeof(struct sleep));
	sleeps->latest = g_array_new(FALSE, TRUE, sizeof(guint));
	sleeps->causes = analysis_begin(&causes_analysis, run->query, &run->options, err);
	if (!sleeps->causes)
		return false;
	run->observer.needs |= sleeps->causes->observer.needs;
	run->observer.payloads = sleeps->causes->observer.payloads;
	return true;
}

static void
clear(struct analysis_run *run)
{
	struct sleeps *sleeps = (struct sleeps *)run;

	g_clear_pointer(&sleeps->causes, analysis_free);
	g_array_unref(sleeps->longest);
	g_array_unref(sleeps->latest);
}

const struct analysis sleeps_analysis = {
	.name = "sleeps",
	.purpose = "the longest sleeps: their causes, and who ended them",
	.measures = MEASURES_THREADS,
	.size = sizeof(struct sleeps),
	.begin = begin,
	.observer = { .types = TYPES_OFF_CPU,
		      .payloads = KINDS_WITH_STACKS,
		      .scope = ANY_PLACE,
		      .needs = NEEDS_WAKERS,
		      .start = start,
		      .on_span = on_span },
	.finish = finish,
	.clear = clear,
};
