/* Where each thread's time went. */
#include "lib/analysis/analysis.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/threads/housekeeping.h"
#include "lib/analysis/threads/irq_time.h"
#include "lib/analysis/threads/thread_cpus.h"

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
	{ "prio", "last prio", COLUMN_NUMBER, COLUMN_DETAIL | COLUMN_PRIORITY },
	{ "irq", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "cpus", NULL, COLUMN_TEXT, COLUMN_DETAIL },
	/* It is last, as a table by cgroup has it first instead. */
	{ "cgroup", NULL, COLUMN_TEXT, COLUMN_DETAIL | COLUMN_CGROUP },
};

/* What the query's totals lack is gathered by subject, and only for the columns that are used. */
struct threads {
	struct analysis_run run;
	bool gathers_cpus;
	struct thread_cpus cpus;
	struct irq_time irq_time;
	GArray *interrupted; /* of ticks; NULL unless it is gathered */
};

struct row {
	struct thread_totals totals;
	ticks life, interrupted;
	struct cpu_set cpus;
	size_t members;
	/* Each of these is unknown unless all the members have the same. */
	priority prio;
	name_id cgroup;
};

/* A detail column is shown if it is over a tenth of some row's life. */
#define LARGE_PART 10

static void
start(void *self)
{
	struct threads *threads = self;

	thread_cpus_clear(&threads->cpus);
	irq_time_clear(&threads->irq_time);
	if (threads->interrupted)
		g_array_set_size(threads->interrupted, 0);
}

static void
on_span(void *self, const struct span *span)
{
	struct threads *threads = self;
	const ticks interrupted =
		threads->interrupted ? irq_time_take(&threads->irq_time, span) : 0;

	if (span->type != STATE_RUNNING || !span->thread_selected)
		return;

	const uint32_t subject = own_subject_at(threads->run.query, threads->run.options.by,
						span->thread, span->cpu, threads->run.now);

	if (threads->gathers_cpus)
		thread_cpus_take(&threads->cpus, subject, span);
	if (!interrupted)
		return;
	if (subject >= threads->interrupted->len)
		g_array_set_size(threads->interrupted, subject + 1);
	g_array_index(threads->interrupted, ticks, subject) += interrupted;
}

/*
 * Whether a column is shown, sorted by or checked. It searches the text of each option, so `key`
 * must not be a part of another column's key.
 */
static bool
uses_column(const struct analysis_options *options, const char *key)
{
	const struct view_request *shown = options->shown;

	for (size_t i = 0; options->limits && i < options->limits->len; i++)
		if (strstr(options->limits->pdata[i], key))
			return true;
	if (!shown)
		return false;
	if (shown->sort && strstr(shown->sort, key))
		return true;
	return shown->columns ? strcmp(shown->columns, "all") == 0 || strstr(shown->columns, key)
			      : !shown->for_people;
}

static bool
begin(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	struct threads *threads = (struct threads *)run;

	threads->gathers_cpus = uses_column(&run->options, "cpus");
	run->observer.types = threads->gathers_cpus ? TYPE(STATE_RUNNING) : 0;
	if (uses_column(&run->options, "irq")) {
		threads->interrupted = g_array_new(FALSE, TRUE, sizeof(ticks));
		run->observer.types |= TYPES_OF_IRQ_TIME;
		run->observer.scope |= ANY_THREAD;
		run->observer.needs |= NEEDS_INTERRUPTS;
	}
	return true;
}

static void
clear(struct analysis_run *run)
{
	start(run);
	g_clear_pointer(&((struct threads *)run)->interrupted, g_array_unref);
}

/* The selected part of a subject's life. */
struct subject_life {
	ticks length;
	name_id cgroup; /* the last that it was in then */
};

/* Returns a new array with the life of each subject. */
static struct subject_life *
list_lives(const struct query *query, enum grouping by)
{
	struct subject_life *all = g_new0(struct subject_life, subject_count(query, by));

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);
		const struct range life = range_clip(thread_life(thread), query_window(query));
		const struct memberships *moves = selection_moves(&query->selection, thread->index);

		if (!moves)
			all[own_subject_at(query, by, thread, CPU_NONE, 0)] = (struct subject_life){
				range_length(life),
				thread_cgroup_at(thread, life.end - (range_length(life) > 0))
			};
		for (size_t j = 0; moves && j < moves->len; j++) {
			const struct membership *membership = membership_at(moves, j);
			const ticks part =
				range_length(range_clip(life, membership_range(moves, j)));
			struct subject_life *sum = &all[own_subject_at(query, by, thread, CPU_NONE,
								       membership->since)];

			if (part && selects_member(&query->selection, membership->member))
				*sum = (struct subject_life){ sum->length + part,
							      membership->path };
		}
	}
	return all;
}

/* A thread that is starved must not pass a limit, so its unfinished wait counts there. */
static void
count_unfinished_wait(struct thread_totals *sum, const struct thread_totals *part, bool has_one)
{
	sum->waits += has_one;
	sum->time[STATE_RUNNABLE] += part->unfinished_wait ? part->open_wait : 0;
	sum->wait_max = MAX(sum->wait_max, part->unfinished_wait);
}

static void
add_subject(struct row *row, const struct threads *threads, uint32_t subject,
	    struct subject_life life)
{
	const struct analysis_run *run = &threads->run;
	const struct thread_totals *part = subject_totals(run->query, run->options.by, subject);
	const priority prio =
		thread_own_priority(subject_thread(run->query, run->options.by, subject));
	const bool is_first = !row->members++;

	thread_totals_add(&row->totals, part);
	if (run->options.has_limits)
		count_unfinished_wait(
			&row->totals, part,
			subject_activity(run->query, run->options.by, subject).has_unfinished_wait);
	row->life += life.length;
	row->prio = is_first || prio == row->prio ? prio : PRIORITY_UNKNOWN;
	row->cgroup = is_first || life.cgroup == row->cgroup ? life.cgroup : 0;
	cpu_set_add_thread(&row->cpus, &threads->cpus, subject);
	if (threads->interrupted && subject < threads->interrupted->len)
		row->interrupted += g_array_index(threads->interrupted, ticks, subject);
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
put_row(struct table *table, const struct row *row, const struct threads *threads)
{
	const struct query *query = threads->run.query;
	g_autofree char *cpus = cpu_set_text(&row->cpus);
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
	table_put(table, (struct cell){ row->prio == PRIORITY_UNKNOWN ? CELL_NULL : CELL_SIGNED,
					.integer = row->prio - 1 });
	table_put_duration_if(table,
			      threads->interrupted && caps->kinds & KINDS_INTERRUPT &&
				      (seen || time[STATE_RUNNING]),
			      MIN(row->interrupted, time[STATE_RUNNING]));
	table_put_text(table, cpus);
	if (threads->run.options.by != BY_CGROUP)
		table_put_name(table, name_text(row->cgroup));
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
	const struct threads *threads = (struct threads *)run;
	const struct query *query = run->query;
	const struct analysis_options *options = &run->options;
	g_autoptr(Groups) groups = NULL;

	if (!query_need_switches(query, err) ||
	    !(groups = groups_new(query, options->by, NULL, err)))
		return NULL;

	struct table *table =
		groups_table(groups, columns, G_N_ELEMENTS(columns) - (options->by == BY_CGROUP));
	g_autofree struct subject_life *lives = list_lives(query, options->by);
	bool has_realtime = false;

	for (uint32_t index = 0; index < groups->all->len; index++) {
		struct row row = { 0 };

		for (uint32_t member = group_first_member(groups, index); member != NO_SUBJECT;
		     member = groups->next_member[member])
			if (!subject_is_common(query, options->by, member))
				add_subject(&row, threads, member, lives[member]);
		has_realtime |=
			row.prio < PRIORITY_FAIR &&
			!is_housekeeping(g_array_index(groups->all, struct group, index).thread);
		groups_put(groups, index, table);
		put_row(table, &row, threads);
		/* The trace's ends cut short the lives that lie at them. */
		if (row.life > range_length(query_window(query)) / LARGE_PART)
			reveal_large_parts(table, &row);
	}
	if (query->totals.losses.markers || query->caps->broken_switches)
		table_reveal(table, "unknown");
	if (has_realtime)
		table_reveal(table, "prio");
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
	.cut = { "a wait", "waits" },
	.size = sizeof(struct threads),
	.begin = begin,
	.observer = { .needs = NEEDS_PROCESSES, .start = start, .on_span = on_span },
	.finish = finish,
	.clear = clear,
};

const struct analysis processes_analysis = {
	.name = "processes",
	.purpose = "the same for each process",
	.groupings = GROUPING(BY_PROCESS),
	.usual_grouping = BY_PROCESS,
	.measures = MEASURES_THREADS,
	.cut = { "a wait", "waits" },
	.size = sizeof(struct threads),
	.begin = begin,
	.observer = { .needs = NEEDS_PROCESSES, .start = start, .on_span = on_span },
	.finish = finish,
	.clear = clear,
};
