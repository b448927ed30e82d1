#include "lib/analysis/caveats.h"

#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/base/put.h"

char *
lost_text(const struct query *query)
{
	const struct losses *losses = &query->totals.losses;

	if (!losses->markers)
		return NULL;

	GString *text = g_string_new(losses->uncounted_markers ? "at least " : "");

	append_counted(text, losses->events, "event", "events");
	return g_string_free(text, FALSE);
}

char *
missing_text(const struct query *query)
{
	g_autofree char *lost = lost_text(query);
	const bool has_gaps = gaps_overlap(sched_gaps(query->sched), query->selection.window);

	if (lost)
		return g_strconcat(lost, " lost", NULL);
	return g_strdup(query->caps->partial || has_gaps ? "events missing" : "no events lost");
}

/* The totals of the listed threads. The sums are real, since they may not fit in 64 bits. */
struct listed_totals {
	double known, unknown, off_cpu, unwoken;
	ticks wait_max, unfinished_wait;
};

static struct listed_totals
listed_totals(const struct query *query)
{
	const struct sched *sched = query->sched;
	struct listed_totals sum = { 0 };

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread_totals *part =
			query_thread_totals(query, sched_thread(sched, i));

		if (!query_lists_thread(query, sched_thread(sched, i)))
			continue;
		sum.known += (double)thread_known_time(part);
		sum.unknown += (double)thread_missing_time(part);
		sum.off_cpu += (double)(thread_known_time(part) - part->time[STATE_RUNNING]);
		sum.unwoken += (double)part->unwoken;
		sum.wait_max = MAX(sum.wait_max, part->wait_max);
		sum.unfinished_wait = MAX(sum.unfinished_wait, part->unfinished_wait);
	}
	return sum;
}

void
note_unfinished_wait(struct table *table, const struct query *query)
{
	const struct listed_totals totals = listed_totals(query);
	g_autofree char *length = duration_text(totals.unfinished_wait, table->hz);

	if (totals.unfinished_wait > totals.wait_max)
		table_note(table,
			   "A longer wait, of %s, does not end here and is not counted; `stats "
			   "waits` lists it.",
			   length);
}

/* `keys` are those of a count, a total and a maximum. */
static bool
has_excess(const struct table *table, const char *const keys[3])
{
	size_t columns[3];

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (!table_find(table, keys[i], "", &columns[i], NULL))
			return false;
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct cell count = table_get(table, row, columns[0]),
				  total = table_get(table, row, columns[1]),
				  max = table_get(table, row, columns[2]);
		/* Cycles are rounded to nanoseconds one figure at a time. */
		const uint64_t longest =
			max.kind == CELL_NULL ? 0 : max.whole + (table->hz != NS_PER_SECOND);
		guint64 counted;

		if (count.kind != CELL_NULL && total.kind != CELL_NULL &&
		    g_uint64_checked_mul(&counted, count.whole, longest) && total.whole > counted)
			return true;
	}
	return false;
}

void
note_cut_totals(struct table *table, const struct query *query, struct cut_words cut)
{
	static const char *const plain[] = { "count", "total", "max" };
	static const char *const of_waits[] = { "wait_count", "wait", "wait_max" };

	if (query_window(query).end >= query_extent(query).end ||
	    !(has_excess(table, plain) || has_excess(table, of_waits)))
		return;
	table_note(table,
		   "Where a total exceeds the count times the longest, the interval's end cuts %s, "
		   "which adds its time so far but is counted only where it ends.%s%s%s",
		   cut.what, cut.listed_by ? " With the same -i, `stats " : "",
		   cut.listed_by ? cut.listed_by : "", cut.listed_by ? "` lists the longest." : "");
}

bool
lacks_wakeups(const struct query *query)
{
	const struct listed_totals totals = listed_totals(query);

	return query->caps->has_wakeups && totals.unwoken > (totals.off_cpu + 1) / 10;
}

bool
lacks_thread_time(const struct query *query)
{
	const struct listed_totals totals = listed_totals(query);

	return totals.unknown > totals.known;
}

static bool
lacks_a_pid(const struct sched *sched)
{
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread->pid == PID_NONE && thread->run_overall && !thread->idle)
			return true;
	}
	return false;
}

void
note_gaps(struct table *table, const struct query *query)
{
	const struct trace_caps *caps = query->caps;
	g_autofree char *lost = lost_text(query);

	if (lost)
		table_note(table,
			   "The trace lost %s; waits and sleeps across a loss count as unknown.",
			   lost);
	if (query->filter->pids && lacks_a_pid(query->sched))
		table_note(table,
			   "The process of some threads is unknown, and --pid leaves them out.");
	if (caps->broken_switches)
		table_note(table, "Switches are missing in %" PRIu64 " place%s; %s.",
			   caps->broken_switches, caps->broken_switches == 1 ? "" : "s",
			   caps->filtered ? "the trace was filtered, so idle time is unknown too"
					  : "the time there counts as unknown");
	if (caps->partial && !caps->filtered)
		table_note(table,
			   "The trace holds only part of what happened, as when some CPUs were not "
			   "recorded throughout; what it does not bear out counts as unknown.");
	if (query_suspended(query)) {
		g_autofree char *length = duration_text(query_suspended(query), table->hz);

		table_note(table, "The machine was suspended for %s, which counts as unknown.",
			   length);
	}
}

void
note_waits(struct table *table, const struct query *query)
{
	const struct trace_caps *caps = query->caps;

	if (caps->state_bug != STATES_SOUND)
		table_note(table, "This kernel misreported why threads left their CPUs, as some "
				  "from 4.14 did; that has been undone.");
	if (!has_waits(caps))
		table_note(table, "The trace has no wake-ups and does not mark preemption, so "
				  "waits are unknown.");
	else if (!caps->has_wakeups)
		table_note(table, "The trace has no wake-ups: waits are after preemption only, and "
				  "other time away from the CPU is called off.");
	else if (lacks_wakeups(query))
		table_note(table, "Many sleeps end with no wake-up in the trace, so the waits "
				  "after them are missing, and that time is called off.");
}

void
note_wakers(struct table *table, const struct query *query)
{
	if (query->caps->hides_interrupts)
		table_note(table, "The trace does not mark every interrupt, so a waker may be only "
				  "the thread that a timer interrupted.");
}

bool
has_priorities(const struct query *query)
{
	for (size_t i = 0; i < sched_thread_count(query->sched); i++)
		if (sched_thread(query->sched, i)->status.prio != PRIORITY_UNKNOWN)
			return true;
	return false;
}

void
note_unknown_reasons(struct table *table, const struct query *query)
{
	if (!has_priorities(query))
		table_note(
			table,
			"The trace has no priorities, so it tells who ran instead, but not why.");
	else if (query->caps->hides_migrations)
		table_note(table, "A wait that ends on another CPU than it began on has no known "
				  "reason; record sched:sched_migrate_task too.");
}

void
note_untraced_interrupts(struct table *table, const struct query *query)
{
	if (!(query->caps->kinds & KINDS_INTERRUPT) && !query->info->ids_are_addresses)
		table_note(table,
			   "Time in interrupts is put down to the thread beneath, or to idle; "
			   "record irq:* and timer:hrtimer_expire_* to tell it apart.");
}

void
note_idle(struct table *table, const struct query *query)
{
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		if (query_shows_cpu(query, cpu) && !query_knows_busy(query, cpu)) {
			table_note(table,
				   "Idle threads have no names here, so busy time is unknown; name "
				   "them with --idle ID,...");
			return;
		}
	}
}

void
note_unnamed_syscalls(struct table *table, const struct query *query,
		      const struct syscall_names *names)
{
	if (!names->architecture && names->by_number.count && !query->info->foreign_syscalls)
		table_note(table, "%s, system calls go by number and futexes are not found.",
			   why_syscalls_lack_names);
}

bool
need_events(const struct query *query, kind_set kinds, const char *what, const char *advice,
	    GError **err)
{
	return query->caps->kinds & kinds ||
	       fail(err, "%s: no %s in this trace; on Linux, record %s", query->path, what, advice);
}

bool
need_wakeups(const struct query *query, GError **err)
{
	return need_events(query, KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP), "wake-ups",
			   "sched:sched_waking, sched_wakeup and sched_wakeup_new (-e sched)", err);
}

bool
need_waits(const struct query *query, GError **err)
{
	return query_need_switches(query, err) &&
	       (has_waits(query->caps) || need_wakeups(query, err));
}
