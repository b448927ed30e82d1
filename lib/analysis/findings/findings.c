/* Making findings, and ranking them. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/findings/evidence.h"
#include "lib/analysis/offcpu/locks.h"
#include "lib/analysis/threads/housekeeping.h"
#include "lib/analysis/timers/timers.h"

const char *const finding_kinds[FINDING_KINDS + 1] = {
	"throttled", "inversion", "interrupt", "higher priority", "confined", "overloaded",
	"convoy",    "serial",	  "slow span", "blocked",	  NULL,
};

struct finding *
finding_add(struct evidence *evidence, enum finding_kind kind, struct path_subject subject)
{
	struct finding *finding = g_new(struct finding, 1);

	*finding = (struct finding){ kind, g_ptr_array_new(), g_ptr_array_new(),
				     .text = g_string_new(NULL), .subject = subject };
	g_ptr_array_add(evidence->diagnosis.findings, finding);
	return finding;
}

void
finding_free(void *self)
{
	struct finding *finding = self;

	g_ptr_array_unref(finding->victims);
	g_ptr_array_unref(finding->culprits);
	g_string_free(finding->text, TRUE);
	g_free(finding->command);
	g_free(finding);
}

void
threads_add(GPtrArray *threads, const struct thread *thread)
{
	if (thread && !g_ptr_array_find(threads, thread, NULL))
		g_ptr_array_add(threads, (void *)thread);
}

bool
is_notable(const struct evidence *evidence, ticks time, unsigned part)
{
	return time >= MAX(range_length(query_window(evidence->run.query)) / part,
			   LEAST_MILLISECONDS * evidence->millisecond);
}

bool
lasts(const struct evidence *evidence, ticks time, unsigned milliseconds)
{
	return time >= milliseconds * evidence->millisecond;
}

bool
has_finding(const struct evidence *evidence, enum finding_kind kind, const struct thread *victim)
{
	const GPtrArray *findings = evidence->diagnosis.findings;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (finding->kind == kind &&
		    (!victim || g_ptr_array_find(finding->victims, victim, NULL)))
			return true;
	}
	return false;
}

bool
is_program(const struct evidence *evidence, const struct thread *thread)
{
	return query_lists_thread(evidence->run.query, thread) && !is_housekeeping(thread);
}

bool
is_programs_futex(const struct evidence *evidence, const struct lock_usage *lock)
{
	return strcmp(lock->kind, "futex") == 0 && is_program(evidence, lock->longest_waiter);
}

ticks
queued_time(const struct evidence *evidence, const struct thread *thread)
{
	const struct thread_totals *totals = query_thread_totals(evidence->run.query, thread);
	const struct episodes *throttled = idmap_get(&evidence->throttled, thread->index);
	const ticks waited = totals->time[STATE_RUNNABLE] + totals->open_wait;

	return waited - MIN(waited, throttled ? throttled->time : 0);
}

bool *
threads_in_findings(const struct evidence *evidence)
{
	const GPtrArray *findings = evidence->diagnosis.findings;
	bool *flags = g_new0(bool, sched_thread_count(evidence->run.query->sched) + 1);

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		for (guint j = 0; j < finding->victims->len; j++)
			flags[((const struct thread *)finding->victims->pdata[j])->index] = true;
		for (guint j = 0; j < finding->culprits->len; j++)
			flags[((const struct thread *)finding->culprits->pdata[j])->index] = true;
	}
	return flags;
}

bool
find_path(const struct evidence *evidence, struct path_subject subject, struct path **path,
	  GError **err)
{
	*path = evidence->run.query->caps->has_wakeups
			? path_find(evidence->diagnosis.causes, subject, false, err)
			: NULL;
	return *path || !evidence->run.query->caps->has_wakeups;
}

struct span_reading {
	struct range range;
	void (*on_block)(void *self, const struct span_batch *);
	void *self;
};

static bool
touches_range(void *self, struct range covered)
{
	const struct range range = ((const struct span_reading *)self)->range;

	return covered.begin < range.end && covered.end > range.begin;
}

static void
give_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	const struct span_reading *reading = self;

	reading->on_block(reading->self, batch);
}

bool
read_spans(const struct evidence *evidence, struct range range, type_set types,
	   void (*on_block)(void *self, const struct span_batch *), void *self, GError **err)
{
	struct span_reading reading = { range, on_block, self };

	return span_log_read(evidence->run.query->log,
			     &(struct log_reader){ &reading, types, touches_range, give_block,
						   .backwards = false },
			     err);
}

/*
 * A delay harms a thread that has a deadline, or a span that someone waits for, more than it does
 * a thread that only has work to get through. Time that many threads lose at once counts once.
 */
static double
harm_of(const struct evidence *evidence, const struct finding *finding)
{
	static const double weights[FINDING_KINDS] = {
		[FINDING_THROTTLED] = 4,	[FINDING_INVERSION] = 20, [FINDING_INTERRUPT] = 10,
		[FINDING_HIGHER_PRIORITY] = 10, [FINDING_CONFINED] = 1,	  [FINDING_OVERLOADED] = 1,
		[FINDING_CONVOY] = 1,		[FINDING_SERIAL] = 1,	  [FINDING_SLOW_SPAN] = 10,
		[FINDING_BLOCKED] = 0.5,
	};
	const double weight = weights[finding->is_real_time	? FINDING_INVERSION
				      : finding->lacks_deadline ? FINDING_OVERLOADED
				      : finding->is_lock_wait	? FINDING_CONVOY
								: finding->kind];

	return finding->may_be_idle
		       ? 0
		       : weight * (double)MIN(finding->time,
					      range_length(query_window(evidence->run.query)));
}

static int
compare_harm(const void *left, const void *right, void *evidence)
{
	const double a = harm_of(evidence, *(const struct finding *const *)left),
		     b = harm_of(evidence, *(const struct finding *const *)right);

	return (a < b) - (a > b);
}

/* Returns why the trace could not show a kind of finding, or NULL. */
static const char *
obstacle_to(const struct evidence *evidence, enum finding_kind kind)
{
	const struct query *query = evidence->run.query;
	const struct analysis_run *locks = evidence->locks;
	const kind_set recorded = query->caps->kinds;

	switch (kind) {
	case FINDING_INTERRUPT:
		return recorded & (KINDS_INTERRUPT | KIND(EVENT_TIMER_ENTRY))
			       ? NULL
			       : "the trace has no interrupts";
	case FINDING_INVERSION:
	case FINDING_HIGHER_PRIORITY:
		return has_priorities(query) ? NULL : "the trace has no priorities";
	case FINDING_CONVOY:
		if (!locks || !(recorded & (KINDS_LOCK | KINDS_SYSCALL)))
			return "the trace has no lock events or system calls";
		return !locks->syscalls.architecture && locks->syscalls.by_number.count
			       ? "system calls go by number; give --machine"
			       : NULL;
	case FINDING_CONFINED:
	case FINDING_SERIAL:
	case FINDING_OVERLOADED:
		if (!query->caps->has_idle)
			return "the trace has no idle time";
		return query->filter->cpus && kind != FINDING_OVERLOADED
			       ? "--cpu hides what the other CPUs did"
			       : NULL;
	default:
		return NULL;
	}
}

static struct analysis_run *
find_or_add_run(GPtrArray *runs, const struct analysis *analysis, const struct query *query,
		struct analysis_options options, GError **err)
{
	options.by = analysis->usual_grouping;
	for (guint i = 0; i < runs->len; i++) {
		struct analysis_run *run = runs->pdata[i];

		if (run->analysis == analysis && run->query == query &&
		    run->options.by == options.by)
			return run;
	}
	return analysis_runs_add(runs, analysis, query, options, err);
}

/* To keep every thread's lateness would take too much memory. */
static void
on_real_time_timer(void *timers, const struct observed_event *observed)
{
	const struct event *event = observed->event;

	if ((event->kind != EVENT_WAKING && event->kind != EVENT_WAKEUP) ||
	    event->wakeup.prio < PRIORITY_FAIR)
		timers_analysis.observer.on_event(timers, observed);
}

struct analysis_run *
diagnosis_begin(GPtrArray *runs, const struct query *query, struct analysis_options options,
		GError **err)
{
	options.sections.lengths_only = true;
	options.by = BY_THREAD;

	struct evidence *evidence = evidence_begin(runs, query, options, err);

	if (!evidence ||
	    !(evidence->sections =
		      find_or_add_run(runs, &sections_analysis, query, options, err)) ||
	    !(evidence->timers = analysis_runs_add(runs, &timers_analysis, query, options, err)) ||
	    !(evidence->parallelism =
		      analysis_runs_add(runs, &parallelism_analysis, query, options, err)))
		return NULL;
	evidence->timers->observer.starts_at = KIND(EVENT_TIMER_START);
	evidence->timers->observer.on_event = on_real_time_timer;
	/* Other systems' traces do not tell a lock from any other sleep. */
	if (!query->info->foreign_syscalls &&
	    !(evidence->locks = find_or_add_run(runs, &locks_analysis, query, options, err)))
		return NULL;
	return &evidence->run;
}

const struct diagnosis *
diagnose(struct analysis_run *run, GError **err)
{
	struct evidence *evidence = (struct evidence *)run;
	g_autoptr(GPtrArray) locks =
		evidence->locks ? locks_contended(evidence->locks) : g_ptr_array_new();

	verdict_sum_up(evidence, locks);
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		evidence->diagnosis.obstacles[kind] = obstacle_to(evidence, kind);
	/* Without a frequency, no time is known to be long. */
	if (!run->query->hz)
		return &evidence->diagnosis;
	/* A later kind leaves out the symptoms that an earlier one explains. */
	find_throttled(evidence);
	if (!find_realtime(evidence, err))
		return NULL;
	find_confined(evidence);
	if (!find_overloaded(evidence, err) || !find_serial(evidence, err) ||
	    !find_convoys(evidence, locks, err) || !find_slow_spans(evidence, err) ||
	    !find_blocked(evidence, locks, err))
		return NULL;
	g_ptr_array_sort_with_data(evidence->diagnosis.findings, compare_harm, evidence);
	/* With many threads, a report needs this memory for what follows. */
	g_free(g_array_steal(evidence->threads, NULL));
	return &evidence->diagnosis;
}
