/* The worst waits: who woke each thread, and why it then waited. */
#include "lib/analysis/waits/waits.h"

#include <inttypes.h>

#include "lib/analysis/caveats.h"
#include "lib/analysis/waits/holders.h"
#include "lib/analysis/waits/wait_cells.h"

#define USUAL_WAITS 100
#define MAX_WAITS 10000

static const struct column columns[] = {
	{ "start", "at", COLUMN_TIME, 0 },
	{ "wait", "waited", COLUMN_DURATION, COLUMN_COMPARED },
	{ "id", NULL, COLUMN_ID, 0 },
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "pid", NULL, COLUMN_NUMBER, COLUMN_DETAIL },
	{ "cpu", NULL, COLUMN_NUMBER, 0 },
	{ "queued_on", NULL, COLUMN_TEXT, COLUMN_DETAIL },
	{ "kind", "after", COLUMN_TEXT, COLUMN_DETAIL },
	{ "open", "never ended", COLUMN_FLAG, COLUMN_RARE },
	{ "waker", "woken by", COLUMN_TEXT, 0 },
	{ "waker_id", NULL, COLUMN_ID, COLUMN_DETAIL },
	{ "holder", "CPU held by", COLUMN_TEXT, COLUMN_DETAIL },
	{ "holder_id", NULL, COLUMN_ID, COLUMN_DETAIL },
	{ "held", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "holders", NULL, COLUMN_TEXT, COLUMN_DETAIL },
	REASON_COLUMNS(0),
	{ "by_id", NULL, COLUMN_ID, COLUMN_DETAIL },
	{ "reason_time", "for", COLUMN_DURATION, 0 },
	{ "other_cpu_idle", "another idle", COLUMN_DURATION, 0 },
	{ "interval", "svg -i", COLUMN_TEXT, COLUMN_WHOLE },
};

struct waits {
	struct analysis_run run;
	struct worst_waits worst;
	struct main_reason *reasons;
	uint64_t count;
};

static void
start(void *self)
{
	struct waits *all = self;
	const unsigned top = all->run.options.top;

	worst_waits_clear(&all->worst);
	all->worst.limit = top == TOP_UNSET ? USUAL_WAITS : top ? MIN(top, MAX_WAITS) : MAX_WAITS;
	all->count = 0;
}

static void
on_span(void *self, const struct span *span)
{
	struct waits *all = self;

	if (span->in_selection) {
		worst_waits_add(&all->worst, span);
		all->count++;
	}
}

static const char *
holder_name(const struct query *query, const struct holder_time *holder)
{
	if (holder->thread)
		return query_thread_name(query, holder->thread);
	return holder->idle ? "(idle)" : "(not recorded)";
}

static void
put_holders(struct table *table, const struct query *query, const struct holders *holders)
{
	g_autoptr(GString) all = g_string_new(NULL);
	const struct holder_time *first = &holders->longest[0];

	table_put_text(table, holders->count ? holder_name(query, first) : NULL);
	table_put_thread_id(table, query, first->thread);
	table_put_duration_if(table, holders->count, first->time);
	for (size_t i = 0; i < MIN(holders->count, HOLDERS_NAMED); i++) {
		g_string_append_printf(all, "%s%s ", i ? ", " : "", holder_name(query, &first[i]));
		append_duration(all, first[i].time, table->hz);
	}
	if (holders->count > HOLDERS_NAMED)
		g_string_append_printf(all, ", and %zu more", holders->count - HOLDERS_NAMED);
	table_put_text(table, holders->count ? all->str : NULL);
}

static void
put_row(struct table *table, const struct query *query, const struct wait *wait,
	const struct holders *holders, struct main_reason main)
{
	const bool has_idle =
		query->caps->has_idle && wait->queues->len && query_knows_busy(query, wait->cpu);
	g_autofree char *interval = interval_around(wait->range, query);
	g_autoptr(GString) queues = g_string_new(NULL);

	/* In an excerpt, it may have begun before the first event. */
	table_put_duration_if(table, wait->range.begin >= query_extent(query).begin,
			      wait->range.begin - query_extent(query).begin);
	table_put_duration(table, range_length(wait->range));
	table_put_thread_id(table, query, wait->thread);
	table_put_text(table, query_thread_name(query, wait->thread));
	table_put_count_if(table, wait->thread->pid != PID_NONE, (uint64_t)wait->thread->pid);
	table_put_count_if(table, wait->cpu != CPU_NONE, wait->cpu);
	append_queues(queues, wait->queues);
	table_put_text(table, wait->queues->len ? queues->str : NULL);
	table_put_text(table, wait->woken ? "wakeup" : "preemption");
	table_put_count(table, wait->open);
	put_waker(table, query, wait->woken ? &wait->waker : NULL, "(preempted)");
	put_holders(table, query, holders);
	table_put_reason(table, query, main.reason);
	table_put_thread_id(table, query, reason_thread(query, main.reason));
	table_put_duration(table, main.time);
	table_put_duration_if(table, has_idle, holders->other_cpu_idle);
	table_put_text(table, interval);
}

struct found_waits
waits_found(const struct analysis_run *run)
{
	const struct waits *all = (const struct waits *)run;

	return (struct found_waits){ (const void *)all->worst.waits->data, all->reasons,
				     all->worst.waits->len };
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct waits *all = (struct waits *)run;
	const struct query *query = run->query;
	const GArray *sorted = worst_waits_sorted(&all->worst);
	const struct wait *waits = (const void *)sorted->data;

	g_autofree struct holders *holders =
		need_waits(query, err) ? holders_find(query, waits, sorted->len, err) : NULL;

	if (!holders || !(all->reasons = main_reasons_find(query, waits, sorted->len, err)))
		return NULL;

	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);
	bool unplaced = false;

	for (size_t rank = 0; rank < sorted->len; rank++) {
		put_row(table, query, &waits[rank], &holders[rank], all->reasons[rank]);
		unplaced |= !waits[rank].queues->len && waits[rank].cpu != CPU_NONE;
	}
	table->sort = "wait";
	if (unplaced && !query->caps->has_migrations)
		table_note(table, "A wait that ends on another CPU than it began on has no known "
				  "holder or reason; record sched:sched_migrate_task too.");
	note_waits(table, query);
	note_wakers(table, query);
	note_gaps(table, query);
	if (all->count > sorted->len && !run->options.in_report)
		table_note(table,
			   "Of %" PRIu64
			   " waits, the worst %u were looked into; --top N asks for up to 10,000.",
			   all->count, sorted->len);
	return table;
}

static void
clear(struct analysis_run *run)
{
	struct waits *all = (struct waits *)run;

	worst_waits_clear(&all->worst);
	g_free(all->reasons);
}

const struct analysis waits_analysis = {
	.name = "waits",
	.purpose = "the worst waits: who woke the thread, and why it then waited",
	.measures = MEASURES_WAITS,
	.size = sizeof(struct waits),
	.observer = { .types = TYPE(STATE_RUNNABLE),
		      .scope = ANY_QUEUE,
		      .needs = NEEDS_WAKERS | NEEDS_REASONS,
		      .log = REASONS_LOG_NEEDS(TYPES_OF_HOLDERS, 0),
		      .start = start,
		      .on_span = on_span },
	.finish = finish,
	.clear = clear,
};
