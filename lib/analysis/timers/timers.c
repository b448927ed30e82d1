/*
 * How late threads reached a CPU after their hrtimers were due, as cyclictest measures it:
 *
 *	due            sched_wakeup      sched_switch
 *	 |---- timer -------|----- wait ------|
 */
#include "lib/analysis/timers/timers.h"

#include "lib/analysis/aggregate/distribution.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/timers/expiries.h"
#include "lib/base/error.h"

#define ADVICE "timer:hrtimer_start and timer:hrtimer_expire_* (-e sched -e 'hrtimer_*')"

static const struct column columns[] = {
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "unknown_count", "unknown", COLUMN_AMOUNT, COLUMN_RARE },
	{ "late_mean", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "late_p50", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "late_p99", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "late_max", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "timer_mean", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "timer_max", NULL, COLUMN_DURATION, 0 },
	{ "wait_mean", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "wait_max", NULL, COLUMN_DURATION, 0 },
	{ "slack_max", NULL, COLUMN_DURATION, COLUMN_RARE },
	{ "worst_due", NULL, COLUMN_TIME, 0 },
};

/* These callbacks may wake another thread than the one that set the timer. */
static const char *const user_timer_functions[] = {
	"hrtimer_wakeup", "timerfd_tmrproc", "posix_timer_fn", "it_real_fn", "alarmtimer_fired",
};

/* A thread that a timer has woken, and that has yet to run. */
struct timer_wakeup {
	struct expiry expiry;
	ticks time;
	ticks callbacks_end; /* if the timer's interrupt came on top of the thread itself; or 0 */
	uint16_t cpu;	     /* of that interrupt */
	bool is_pending;
};

struct lateness {
	struct distribution late;
	ticks timer_total, timer_max, wait_max, slack_max;
	uint64_t unknown;
	struct late_wakeup worst;
};

struct timers {
	struct analysis_run run;
	struct expiries *expiries;
	GArray *wakeups;			     /* by thread */
	GArray *of_subject;			     /* of struct lateness */
	const struct thread *woken_on_cpu[MAX_CPUS]; /* by an interrupt that lies on top of it */
	name_id user_functions[G_N_ELEMENTS(user_timer_functions)];
	bool has_wakings, has_times;
};

static struct lateness *
lateness_of(struct timers *timers, const struct thread *thread, uint16_t cpu)
{
	const uint32_t subject = analysis_subject(&timers->run, thread, cpu);

	if (subject >= timers->of_subject->len)
		g_array_set_size(timers->of_subject, subject + 1);
	return &g_array_index(timers->of_subject, struct lateness, subject);
}

static struct timer_wakeup *
pending_wakeup(const struct timers *timers, const struct thread *thread)
{
	if (!thread || thread->index >= timers->wakeups->len)
		return NULL;

	struct timer_wakeup *wakeup =
		&g_array_index(timers->wakeups, struct timer_wakeup, thread->index);

	return wakeup->is_pending ? wakeup : NULL;
}

/* It counts where it ends. A limit is also held against one that the interval or trace cuts. */
static bool
is_selected(const struct timers *timers, struct range late, uint16_t cpu, bool is_open)
{
	const struct selection *selection = &timers->run.query->selection;

	return timers->run.options.has_limits
		       ? selects_place(selection, late, cpu)
		       : !is_open && range_holds(selection->window, late.end) &&
				 selects_cpu(selection, cpu);
}

/* Counts a wake-up whose lateness the trace does not tell. */
static void
add_unknown(struct timers *timers, const struct thread *thread, struct timer_wakeup *wakeup)
{
	wakeup->is_pending = false;
	if (is_selected(timers, (struct range){ wakeup->time, wakeup->time }, wakeup->cpu, false))
		lateness_of(timers, thread, wakeup->cpu)->unknown++;
}

static void
add_wakeup(struct timers *timers, const struct thread *thread, struct timer_wakeup *wakeup,
	   struct range wait, uint16_t cpu, bool is_open)
{
	const struct sched *sched = timers->run.query->sched;
	const struct expiry *expiry = &wakeup->expiry;
	const struct range late = { expiry->due, wait.end };

	/* In a gap, the timer may have been set again. */
	if (!expiry->is_known ||
	    gaps_overlap(sched_gaps(sched), (struct range){ expiry->started, wait.end }) ||
	    gaps_overlap(sched_suspends(sched), late)) {
		add_unknown(timers, thread, wakeup);
		return;
	}
	wakeup->is_pending = false;
	if (!is_selected(timers, late, cpu, is_open))
		return;

	struct lateness *lateness = lateness_of(timers, thread, cpu);

	if (!lateness->late.count || range_length(late) > lateness->late.max)
		lateness->worst = (struct late_wakeup){ late, wait.begin, expiry->slack, cpu };
	distribution_add(&lateness->late, range_length(late));
	lateness->timer_total += wait.begin - late.begin;
	lateness->timer_max = MAX(lateness->timer_max, wait.begin - late.begin);
	lateness->wait_max = MAX(lateness->wait_max, range_length(wait));
	lateness->slack_max = MAX(lateness->slack_max, expiry->slack);
}

/* A thread that was about to sleep has no switch-in. It runs on when the callbacks are over. */
static void
end_interruption(struct timers *timers, uint16_t cpu)
{
	const struct thread *thread = g_steal_pointer(&timers->woken_on_cpu[cpu]);
	struct timer_wakeup *wakeup = pending_wakeup(timers, thread);

	if (wakeup && wakeup->callbacks_end)
		add_wakeup(timers, thread, wakeup,
			   (struct range){ wakeup->callbacks_end, wakeup->callbacks_end }, cpu,
			   false);
}

static void
take_timer_event(struct timers *timers, const struct observed_event *observed)
{
	const struct event *event = observed->event;
	struct timer_wakeup *interrupted =
		event->cpu == CPU_NONE ? NULL
				       : pending_wakeup(timers, timers->woken_on_cpu[event->cpu]);

	if (interrupted && interrupted->callbacks_end && event->kind == EVENT_TIMER_EXIT)
		interrupted->callbacks_end = event->time;
	else if (interrupted && event->kind == EVENT_TIMER_ENTRY &&
		 !expiries_follows_callback(timers->expiries, event))
		end_interruption(timers, event->cpu);
	timers->has_times |= event->kind == EVENT_TIMER_ENTRY && timer_has_times(event);
	expiries_take(timers->expiries, observed);
}

/* The tick and the watchdog wake threads too, but those do not sleep on them. */
static bool
sleeps_on(const struct timers *timers, const struct thread *thread, const struct expiry *expiry)
{
	for (size_t i = 0; i < G_N_ELEMENTS(timers->user_functions); i++)
		if (expiry->function == timers->user_functions[i])
			return true;
	return expiry->setter &&
	       (expiry->setter == thread || (!expiry->function && thread->pid != PID_NONE &&
					     expiry->setter->pid == thread->pid));
}

static void
take_wakeup(struct timers *timers, const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct thread *wakee = observed->other;
	const struct expiry *expiry = expiries_running(timers->expiries, observed);
	struct timer_wakeup *earlier = pending_wakeup(timers, wakee);

	if (earlier && earlier->callbacks_end)
		end_interruption(timers, earlier->cpu);
	if (earlier)
		earlier->is_pending = false;
	if (!expiry || !wakee || wakee->idle || !sleeps_on(timers, wakee, expiry) ||
	    !query_selects_thread_at(timers->run.query, wakee, event->time))
		return;
	if (wakee->index >= timers->wakeups->len)
		g_array_set_size(timers->wakeups, wakee->index + 1);
	if (wakee == observed->task) {
		end_interruption(timers, event->cpu);
		timers->woken_on_cpu[event->cpu] = wakee;
	}
	g_array_index(timers->wakeups, struct timer_wakeup, wakee->index) = (struct timer_wakeup){
		*expiry, event->time, wakee == observed->task ? event->time : 0, event->cpu, true
	};
}

static void
on_event(void *self, const struct observed_event *observed)
{
	struct timers *timers = self;
	const enum event_kind kind = observed->event->kind;

	/* A sched_wakeup may be on another CPU, so it stands in only where there is no waking. */
	timers->has_wakings |= kind == EVENT_WAKING;
	if (KIND(kind) & KINDS_TIMER)
		take_timer_event(timers, observed);
	else if (kind == EVENT_WAKING || !timers->has_wakings)
		take_wakeup(timers, observed);
}

static void
on_span(void *self, const struct span *span)
{
	struct timers *timers = self;
	struct timer_wakeup *wakeup = pending_wakeup(timers, span->thread);

	if (!wakeup || span->whole.end < wakeup->time)
		return;
	if (wakeup->callbacks_end)
		end_interruption(timers, wakeup->cpu);
	else if (span->type == STATE_UNKNOWN && span->whole.end > wakeup->time &&
		 span->raw->ends_with != SWITCH_NONE)
		add_unknown(timers, span->thread, wakeup);
	else if (span->type != STATE_RUNNABLE)
		return;
	else if (span->whole.begin > wakeup->time && !(span->flags & SPAN_WOKEN))
		wakeup->is_pending = false; /* it ran on elsewhere, and has now been preempted */
	else
		add_wakeup(timers, span->thread, wakeup,
			   (struct range){ MAX(span->whole.begin, wakeup->time), span->whole.end },
			   span->cpu, span->flags & SPAN_OPEN);
}

struct late_wakeup
timers_worst_wakeup(struct analysis_run *run, const struct thread *thread)
{
	return lateness_of((struct timers *)run, thread, CPU_NONE)->worst;
}

static struct lateness
lateness_of_group(const struct timers *timers, const struct groups *groups, uint32_t group)
{
	struct lateness sum = { 0 };

	for (uint32_t member = group_first_member(groups, group); member != NO_SUBJECT;
	     member = groups->next_member[member]) {
		if (member >= timers->of_subject->len)
			continue;

		const struct lateness *part =
			&g_array_index(timers->of_subject, struct lateness, member);

		if (!sum.late.count || part->late.max > sum.late.max)
			sum.worst = part->worst;
		distribution_add_all(&sum.late, &part->late);
		sum.timer_total += part->timer_total;
		sum.timer_max = MAX(sum.timer_max, part->timer_max);
		sum.wait_max = MAX(sum.wait_max, part->wait_max);
		sum.slack_max = MAX(sum.slack_max, part->slack_max);
		sum.unknown += part->unknown;
	}
	return sum;
}

static void
put_lateness(struct table *table, const struct query *query, struct lateness *lateness)
{
	struct distribution *late = &lateness->late;
	const bool known = late->count;

	table_put_count_if(table, known, late->count);
	table_put_count(table, lateness->unknown);
	table_put_mean(table, late->total, late->count);
	table_put_duration_if(table, known, distribution_percentile(late, 500));
	table_put_duration_if(table, known, distribution_percentile(late, 990));
	table_put_duration_if(table, known, late->max);
	table_put_mean(table, lateness->timer_total, late->count);
	table_put_duration_if(table, known, lateness->timer_max);
	table_put_mean(table, late->total - lateness->timer_total, late->count);
	table_put_duration_if(table, known, lateness->wait_max);
	table_put_duration_if(table, known, lateness->slack_max);
	/* In an excerpt, it may have been due before the start. */
	table_put_duration_if(table,
			      known && lateness->worst.late.begin >= query_extent(query).begin,
			      lateness->worst.late.begin - query_extent(query).begin);
}

static bool
need_timers(const struct timers *timers, GError **err)
{
	const struct query *query = timers->run.query;

	if (!need_events(query, KIND(EVENT_TIMER_START), "hrtimer_start events", ADVICE, err) ||
	    !need_events(query, timers->has_times ? KIND(EVENT_TIMER_EXIT) : 0,
			 "expiries of hrtimers", ADVICE, err) ||
	    !query_need_switches(query, err) || !need_wakeups(query, err))
		return false;
	return query->hz ||
	       misuse(err, "%s counts cycles, and timers do not; give --hz too", query->path);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct timers *timers = (struct timers *)run;
	g_autoptr(Groups) groups = NULL;
	bool has_slack = false, has_unknown = false;

	/* With very many threads, the table needs this memory. */
	g_clear_pointer(&timers->expiries, expiries_free);
	g_clear_pointer(&timers->wakeups, g_array_unref);
	if (!need_timers(timers, err) ||
	    !(groups = groups_new(run->query, run->options.by, NULL, err)))
		return NULL;

	g_autoptr(Table) table = groups_table(groups, columns, G_N_ELEMENTS(columns));

	table->sort = "late_max";
	for (uint32_t group = 0; group < groups->all->len; group++) {
		struct lateness lateness = lateness_of_group(timers, groups, group);

		if (lateness.late.count || lateness.unknown) {
			groups_put(groups, group, table);
			put_lateness(table, run->query, &lateness);
		}
		has_slack |= lateness.slack_max != 0;
		has_unknown |= lateness.unknown != 0;
		distribution_clear(&lateness.late);
	}
	if (!table_rows(table) && run->options.has_limits) {
		fail(err, "%s: no hrtimer woke a selected thread, so the limit cannot be checked",
		     run->query->path);
		return NULL;
	}
	if (!table_rows(table))
		table_note(table, "No hrtimer woke a selected thread.");
	if (has_slack)
		table_note(table, "The timer's part includes slack, by which the kernel may delay "
				  "a thread that is not real-time.");
	if (has_unknown)
		table_note(table,
			   "A wake-up is unknown if its timer was set before the trace began, "
			   "or if events are missing.");
	note_gaps(table, run->query);
	return g_steal_pointer(&table);
}

static void
start(void *self)
{
	struct timers *timers = self;

	expiries_free(timers->expiries);
	timers->expiries = expiries_new(timers->run.query->hz);
	g_array_set_size(timers->wakeups, 0);
	g_array_set_size(timers->of_subject, 0);
	memset(timers->woken_on_cpu, 0, sizeof(timers->woken_on_cpu));
	timers->has_wakings = timers->has_times = false;
}

static void
lateness_clear(void *lateness)
{
	distribution_clear(&((struct lateness *)lateness)->late);
}

static bool
begin(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	struct timers *timers = (struct timers *)run;

	timers->wakeups = g_array_new(FALSE, TRUE, sizeof(struct timer_wakeup));
	timers->of_subject = g_array_new(FALSE, TRUE, sizeof(struct lateness));
	g_array_set_clear_func(timers->of_subject, lateness_clear);
	for (size_t i = 0; i < G_N_ELEMENTS(user_timer_functions); i++)
		timers->user_functions[i] = name_for(user_timer_functions[i]);
	return true;
}

static void
clear(struct analysis_run *run)
{
	struct timers *timers = (struct timers *)run;

	expiries_free(timers->expiries);
	g_clear_pointer(&timers->wakeups, g_array_unref);
	g_array_unref(timers->of_subject);
}

const struct analysis timers_analysis = {
	.name = "timers",
	.purpose = "how late threads ran after their timers were due",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_THREAD,
	.measures = MEASURES_WAITS,
	.size = sizeof(struct timers),
	.begin = begin,
	.observer = { .types = TYPE(STATE_UNKNOWN) | TYPE(STATE_RUNNING) | TYPE(STATE_RUNNABLE),
		      .kinds = KINDS_TIMER | KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP),
		      .scope = ANY_EVENT | ANY_PLACE,
		      .start = start,
		      .on_span = on_span,
		      .on_event = on_event },
	.finish = finish,
	.clear = clear,
};
