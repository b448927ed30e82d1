/* Where each thread's time went. */
#include "lib/analysis/analysis.h"
#include "lib/analysis/caveats.h"

static const struct column columns[] = {
	{ "switches_in", "switches", COLUMN_AMOUNT, 0 },
	{ "run", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "wait_count", "waits", COLUMN_AMOUNT, 0 },
	{ "wait", "waited", COLUMN_DURATION, COLUMN_COMPARED },
	{ "wait_max", "longest", COLUMN_DURATION, COLUMN_COMPARED },
	{ "sleep", NULL, COLUMN_DURATION, 0 },
	{ "blocked", NULL, COLUMN_DURATION, 0 },
	{ "off", NULL, COLUMN_DURATION, COLUMN_RARE },
	{ "stopped", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "wait_open", "still waiting", COLUMN_DURATION, COLUMN_DETAIL },
	{ "wait_open_max", "unfinished", COLUMN_DURATION, COLUMN_DETAIL },
	{ "unknown", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "life", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "voluntary", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "forced", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "migrations", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "wait_covers", NULL, COLUMN_TEXT, COLUMN_DETAIL },
};

struct row {
	struct thread_totals totals;
	ticks life;
};

/* A detail column is shown if it is over a tenth of some row's life. */
#define LARGE_PART 10

static void
add_thread(struct row *row, const struct thread *thread, const struct query *query, bool has_limits)
{
	const struct thread_totals *part = query_thread_totals(query, thread);
	struct thread_totals *sum = &row->totals;
	const struct range life = { thread->born, thread->died ? thread->death : TICKS_MAX };

	for (size_t state = 0; state < LIVE_STATES; state++)
		sum->time[state] += part->time[state];
	sum->open_wait += part->open_wait;
	sum->unfinished_wait = MAX(sum->unfinished_wait, part->unfinished_wait);
	sum->suspended += part->suspended;
	sum->unwoken += part->unwoken;
	sum->wait_max = MAX(sum->wait_max, part->wait_max);
	sum->waits += part->waits;
	if (has_limits && part->unfinished_wait) {
		sum->time[STATE_RUNNABLE] += part->open_wait;
		sum->wait_max = MAX(sum->wait_max, part->unfinished_wait);
		sum->waits++;
	}
	for (size_t role = 0; role < SWITCH_PARTS; role++)
		sum->switches[role] += part->switches[role];
	row->life += range_length(range_clip(life, query_window(query)));
}

/* Says which of a row's waits the trace shows. A wait after a missing wake-up counts as `off`. */
static const char *
wait_coverage(const struct trace_caps *caps, const struct thread_totals *totals)
{
	const ticks woken = totals->time[STATE_SLEEPING] + totals->time[STATE_BLOCKED];

	if (!caps->has_wakeups)
		return caps->has_preemption ? "preemption" : NULL;
	if (totals->unwoken && totals->waits <= totals->switches[SWITCH_OUT_INVOLUNTARY] && !woken)
		return "preemption";
	return totals->unwoken ||
			       thread_missing_time(totals) > thread_known_time(totals) / LARGE_PART
		       ? "some"
		       : "all";
}

static void
put_row(struct table *table, const struct row *row, const struct query *query)
{
	const struct trace_caps *caps = query->caps;
	const struct thread_totals *totals = &row->totals;
	const ticks *time = totals->time;
	/* Where most of the time is unknown, seeing none in a state shows nothing. */
	const bool seen = thread_missing_time(totals) <= thread_known_time(totals);
	const bool waits = has_waits(caps) &&
			   (seen || totals->waits || time[STATE_RUNNABLE] || totals->open_wait);

	table_put_count(table, totals->switches[SWITCH_IN] + totals->switches[SWITCH_IN_MIGRATED]);
	table_put_duration_if(table, seen || time[STATE_RUNNING], time[STATE_RUNNING]);
	table_put_count_if(table, waits, totals->waits);
	table_put_duration_if(table, waits, time[STATE_RUNNABLE]);
	table_put_duration_if(table, waits, totals->wait_max);
	table_put_duration_if(table, caps->has_sleep && (seen || time[STATE_SLEEPING]),
			      time[STATE_SLEEPING]);
	table_put_duration_if(table, caps->has_sleep && (seen || time[STATE_BLOCKED]),
			      time[STATE_BLOCKED]);
	table_put_duration_if(table, seen || time[STATE_OFF], time[STATE_OFF]);
	table_put_duration_if(table, caps->has_sleep && (seen || time[STATE_STOPPED]),
			      time[STATE_STOPPED]);
	table_put_duration_if(table, waits, totals->open_wait);
	table_put_duration_if(table, waits, totals->unfinished_wait);
	table_put_duration(table, totals->time[STATE_UNKNOWN]);
	table_put_duration(table, row->life);
	table_put_count_if(table, caps->has_preemption, totals->switches[SWITCH_OUT_VOLUNTARY]);
	table_put_count_if(table, caps->has_preemption, totals->switches[SWITCH_OUT_INVOLUNTARY]);
	table_put_count_if(table, query_cpu_count(query) > 0, totals->switches[SWITCH_IN_MIGRATED]);
	table_put_name(table, wait_coverage(caps, totals));
}

static void
reveal_large_parts(struct table *table, const struct row *row)
{
	const struct thread_totals *totals = &row->totals;

	if (totals->time[STATE_UNKNOWN] > row->life / LARGE_PART)
		table_reveal(table, "unknown");
	if (totals->unfinished_wait > MAX(totals->wait_max, row->life / LARGE_PART))
		table_reveal(table, "wait_open_max");
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct query *query = run->query;
	const struct analysis_options *options = &run->options;
	g_autoptr(Groups) groups = NULL;

	if (!query_need_switches(query, err) ||
	    !(groups = groups_new(query, options->by, NULL, err)))
		return NULL;

	struct table *table = groups_table(groups, columns, G_N_ELEMENTS(columns));

	for (uint32_t index = 0; index < groups->all->len; index++) {
		struct row row = { 0 };

		for (uint32_t member = group_first_member(groups, index); member != NO_SUBJECT;
		     member = groups->next_member[member])
			add_thread(&row, sched_thread(query->sched, member), query,
				   options->has_limits);
		groups_put(groups, index, table);
		put_row(table, &row, query);
		/* The trace's ends cut short the lives that lie at them. */
		if (row.life > range_length(query_window(query)) / LARGE_PART)
			reveal_large_parts(table, &row);
	}
	if (query->totals.losses.markers || query->caps->broken_switches)
		table_reveal(table, "unknown");
	table->sort = "run";
	table->lacks_waits = options->has_limits && lacks_wakeups(query);
	note_waits(table, query);
	note_gaps(table, query);
	note_idle(table, query);
	return table;
}

const struct analysis threads_analysis = {
	.name = "threads",
	.purpose = "each thread's time running, waiting for a CPU, asleep and blocked",
	.groupings = GROUPINGS_OF_THREADS,
	.usual_grouping = BY_THREAD,
	.measures = MEASURES_THREADS,
	.observer.needs = NEEDS_PROCESSES,
	.finish = finish,
};

const struct analysis processes_analysis = {
	.name = "processes",
	.purpose = "the same for each process",
	.groupings = GROUPING(BY_PROCESS),
	.usual_grouping = BY_PROCESS,
	.measures = MEASURES_THREADS,
	.observer.needs = NEEDS_PROCESSES,
	.finish = finish,
};
