/* Making findings, and ranking them. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/findings/evidence.h"
#include "lib/analysis/threads/housekeeping.h"
#include "lib/analysis/timers/timers.h"
#include "lib/analysis/waits/wait_cells.h"

#define THREADS_NAMED 3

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

ticks
queued_time(const struct evidence *evidence, const struct thread *thread)
{
	const struct thread_totals *totals = query_thread_totals(evidence->run.query, thread);
	const struct episodes *throttled = idmap_get(&evidence->throttled, thread->index);
	const ticks waited = totals->time[STATE_RUNNABLE] + totals->open_wait;

	return waited - MIN(waited, throttled ? throttled->time : 0);
}

static int
compare_waiting(const void *left, const void *right, void *evidence)
{
	const ticks a = queued_time(evidence, *(const struct thread *const *)left),
		    b = queued_time(evidence, *(const struct thread *const *)right);

	return (a < b) - (a > b);
}

GPtrArray *
programs_by_wait(const struct evidence *evidence)
{
	const struct sched *sched = evidence->run.query->sched;
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < sched_thread_count(sched); i++)
		if (queued_time(evidence, sched_thread(sched, i)) >=
			    LEAST_MILLISECONDS * evidence->millisecond &&
		    is_program(evidence, sched_thread(sched, i)))
			g_ptr_array_add(threads, sched_thread(sched, i));
	g_ptr_array_sort_with_data(threads, compare_waiting, (void *)evidence);
	return threads;
}

void
say_time(const struct evidence *evidence, struct finding *finding, const char *words, ticks time)
{
	append_duration(g_string_append(finding->text, words), time, evidence->run.query->hz);
}

void
say_threads(const struct evidence *evidence, struct finding *finding, const char *words,
	    const GPtrArray *threads)
{
	const guint named = threads->len <= THREADS_NAMED ? threads->len : THREADS_NAMED - 1;

	g_string_append(finding->text, words);
	for (guint i = 0; i < named; i++) {
		g_string_append(finding->text, !i ? "" : i + 1 == threads->len ? " and " : ", ");
		append_thread(finding->text, evidence->run.query, threads->pdata[i]);
	}
	if (named < threads->len)
		g_string_append_printf(finding->text, " and %u more", threads->len - named);
}

void
draw_with_why(const struct evidence *evidence, struct finding *finding)
{
	const struct query *query = evidence->run.query;
	g_autofree char *interval = interval_exactly(finding->subject.range, query);
	char id[ID_TEXT_SIZE];

	finding->command =
		g_strdup_printf("why --thread %s -i %s -o why.svg",
				query_id_text(query, finding->subject.thread->id, id), interval);
}

void
draw_with_svg(const struct evidence *evidence, struct finding *finding, struct range range)
{
	g_autofree char *interval =
		range_length(range) ? interval_around(range, evidence->run.query) : NULL;
	g_autofree char *name = g_strdelimit(g_strdup(finding_kinds[finding->kind]), " ", '-');

	finding->command = g_strdup_printf(
		"svg%s%s%s -o %s.svg", interval ? " -i " : "", interval ? interval : "",
		finding->kind == FINDING_SERIAL ? "" : " --sort wait", name);
	finding->keeps_filters = !interval;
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
	const double weight = finding->kind == FINDING_THROTTLED && finding->is_real_time
				      ? weights[FINDING_INVERSION]
				      : weights[finding->kind];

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

static int
compare_causes(const void *left, const void *right)
{
	const struct cause_time *a = left, *b = right;

	return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
				  : strcmp(name_text(a->cause), name_text(b->cause));
}

static bool
is_unhealthy(const struct evidence *evidence, ticks longest_wait, ticks all_waits)
{
	return lasts(evidence, longest_wait, HEALTHY_ENOUGH) ||
	       (lasts(evidence, longest_wait, HEALTHY_MILLISECONDS) &&
		is_notable(evidence, longest_wait, HEALTHY_PART)) ||
	       (lasts(evidence, all_waits, HEALTHY_MILLISECONDS) &&
		is_notable(evidence, all_waits, HEALTHY_TOTAL_PART));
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

static void
sum_up(struct evidence *evidence)
{
	const struct query *query = evidence->run.query;
	struct diagnosis *diagnosis = &evidence->diagnosis;
	struct cause_time waiting = { name_for("waiting for a CPU"), 0 };

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);
		const struct thread_totals *totals = query_thread_totals(query, thread);
		const ticks longest = MAX(totals->wait_max, totals->unfinished_wait),
			    waited = totals->time[STATE_RUNNABLE] + totals->open_wait;

		if (!is_program(evidence, thread))
			continue;
		diagnosis->has_programs = true;
		diagnosis->has_long_wait |= is_unhealthy(evidence, longest, waited);
		waiting.time += waited;
	}
	if (waiting.time)
		g_array_append_val(diagnosis->held_up, waiting);
	for (size_t i = 0; i < evidence->blocked_times.capacity; i++) {
		const struct idmap_slot *slot = &evidence->blocked_times.slots[i];

		if (slot->value && *(const ticks *)slot->value)
			g_array_append_vals(diagnosis->held_up,
					    &(struct cause_time){ (name_id)slot->key,
								  *(const ticks *)slot->value },
					    1);
	}
	g_array_sort(diagnosis->held_up, compare_causes);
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

	sum_up(evidence);
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		evidence->diagnosis.obstacles[kind] = obstacle_to(evidence, kind);
	/* Without a frequency, no time is known to be long. */
	if (!run->query->hz)
		return &evidence->diagnosis;
	/* A later kind leaves out the symptoms that an earlier one explains. */
	find_throttled(evidence);
	if (!find_realtime(evidence, err) || !find_load(evidence, err) ||
	    !find_stalls(evidence, err))
		return NULL;
	g_ptr_array_sort_with_data(evidence->diagnosis.findings, compare_harm, evidence);
	/* With many threads, a report needs this memory for what follows. */
	g_free(g_array_steal(evidence->threads, NULL));
	return &evidence->diagnosis;
}
