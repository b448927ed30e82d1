#include "lib/sched/snapshot.h"

#include "lib/sched/states.h"

static const char *const words[SNAP_NOTHING_KNOWN] = {
	[SNAP_EXCERPT] = "excerpt",
	[SNAP_CPU] = "cpu",
	[SNAP_GAP_BEGIN] = "gap_begin",
	[SNAP_GAP_END] = "gap_end",
	[SNAP_NAMED] = "named",
	[SNAP_SINCE] = "since",
	[SNAP_WAKING] = "waking",
	[SNAP_HOLDS] = "holds",
	[SNAP_END] = "end",
	[SNAP_UNTIL] = "until",
	[SNAP_SUCCEEDED] = "succeeded",
	[SNAP_UNKNOWN] = "unknown",
	[SNAP_ASSUMED] = "assumed",
	[SNAP_SUSPENDED] = "suspended",
	[SNAP_MOVED] = "moved",
	[SNAP_STOPPED] = "stopped",
};

name_id
statement_word(enum statement statement)
{
	return name_intern(words[statement], strlen(words[statement]));
}

enum statement
statement_of(const struct event *event)
{
	const char *word = name_text(event->other_name);
	enum statement statement = SNAP_EXCERPT;

	while (statement < SNAP_NOTHING_KNOWN && g_strcmp0(words[statement], word) != 0)
		statement++;
	return statement;
}

int32_t
facts_to_bits(const struct sched *sched, const struct trace_caps *facts)
{
	return facts->has_wakeups * FACT_WAKEUPS | facts->has_preemption * FACT_PREEMPTION |
	       facts->has_sleep * FACT_SLEEP | facts->has_idle * FACT_IDLE |
	       facts->has_pids * FACT_PIDS | facts->filtered * FACT_FILTERED |
	       facts->partial * FACT_PARTIAL | sched->filtered_by_pid * FACT_FILTERED_BY_PID |
	       (facts->state_bug == STATES_SHIFTED) * FACT_SHIFTED |
	       facts->has_migrations * FACT_MIGRATIONS;
}

void
stated_facts(const struct sched *sched, struct trace_caps *facts)
{
	const int32_t bits = sched->stated.facts;

	if (!sched->stated.is_excerpt)
		return;
	facts->has_wakeups = bits & FACT_WAKEUPS;
	facts->has_preemption = bits & FACT_PREEMPTION;
	facts->has_sleep = bits & FACT_SLEEP;
	facts->has_idle = bits & FACT_IDLE;
	facts->has_pids = bits & FACT_PIDS;
	facts->filtered = bits & FACT_FILTERED;
	facts->partial = bits & FACT_PARTIAL;
	facts->has_migrations |= (bits & FACT_MIGRATIONS) != 0;
	facts->state_bug = bits & FACT_SHIFTED ? STATES_MENDED : STATES_SOUND;
}

static void
take_excerpt(struct sched *sched, const struct event *event, int32_t details)
{
	struct stated *stated = &sched->stated;

	if (stated->is_excerpt)
		return;
	stated->is_excerpt = true;
	stated->facts = details;
	sched->filtered_by_pid = details & FACT_FILTERED_BY_PID;
	stated->asked_cpus = sched->selected_cpus;
	if (details & FACT_SOME_CPUS)
		sched->selected_cpus = stated->cpus;
	set_window(sched, range_clip((struct range){ event->time, event->count }, sched->window));
	stated_facts(sched, &sched->facts);
}

static void
take_gap_end(struct sched *sched, struct gaps *gaps, ticks end)
{
	if (!sched->informed && sched->stated.gap_begin <= end &&
	    (!gaps->count || gaps->ranges[gaps->count - 1].end <= end))
		gaps_add(gaps, (struct range){ sched->stated.gap_begin, end });
	set_window(sched, sched->window);
}

static void
take_stopped(struct sched *sched, uint16_t cpu, ticks time)
{
	sched->stopped_cpus[cpu] = true;
	sched->cpus[cpu].last_event = time;
}

static void
take_of_cpu(struct sched *sched, const struct event *event, enum statement statement,
	    int32_t details)
{
	struct cpu *cpu = &sched->cpus[event->cpu];
	const bool *asked = sched->stated.asked_cpus;

	if (statement == SNAP_HOLDS || details & 1)
		sched->cpu_count = MAX(sched->cpu_count, event->cpu + 1U);
	if (statement == SNAP_CPU) {
		sched->stated.cpus[event->cpu] = !asked || asked[event->cpu];
		cpu->has_idled |= details & 1;
		return;
	}
	cpu->came = lives_find(sched, event->task, event->cpu);
	cpu->since = MIN(event->count, event->time);
	cpu->switched = true;
	cpu->lost = details & HOLDS_LOST;
	cpu->evicted = details & HOLDS_EVICTED;
}

static void
take_since(struct thread *thread, const struct event *event, int32_t details)
{
	struct thread_progress *progress = &thread->progress;

	progress->since = MIN(event->count, event->time);
	if (!progress->seen)
		thread->born = progress->since;
	progress->cpu = event->cpu;
	progress->runqueue = details & SINCE_RUNQUEUE_UNKNOWN ? CPU_NONE : event->cpu;
	progress->runqueue_known = details & SINCE_RUNQUEUE_KNOWN;
	progress->unwoken = details & SINCE_UNWOKEN;
	progress->awaits_waking = details & SINCE_AWAITS_WAKING;
	runqueue_forget(thread);
	progress->state = details & SINCE_STATE;
	progress->wake = (uint8_t)((details & SINCE_WAKE) >> SINCE_WAKE_SHIFT);
	progress->woken = progress->since;
	thread->kernel_since = event->time;
	progress->seen = !(details & SINCE_UNSEEN);
	progress->newborn = details & SINCE_NEWBORN;
	progress->doomed = details & SINCE_DOOMED;
	progress->exiting = details & SINCE_EXITING;
	if (thread->id == TASK_IDLE && progress->state == STATE_DEAD)
		progress->state = STATE_OFF;
	else if (thread->id != TASK_IDLE && (details & SINCE_DIED || progress->state == STATE_DEAD))
		thread->died = true;
	if (thread->died)
		thread->death = progress->since;
}

static struct thread *
subject_of(struct sched *sched, const struct event *event, enum statement statement,
	   int32_t details)
{
	if (statement == SNAP_NAMED || statement == SNAP_SUCCEEDED)
		return lives_find(sched, event->task, event->cpu);
	if (details & OF_PREDECESSOR)
		return event->cpu == CPU_NONE ? NULL : sched->cpus[event->cpu].came;
	return lives_actor(sched, event->task, event->cpu);
}

static void
take_of_thread(struct sched *sched, const struct event *event, enum statement statement,
	       int32_t details)
{
	struct thread *thread = subject_of(sched, event, statement, details);

	if (!thread)
		return;

	struct thread_progress *progress = &thread->progress;

	if (statement == SNAP_NAMED && thread->id != TASK_IDLE) {
		thread->name = event->task_name;
		thread->pid = event->pid;
		thread->filtered_out = details & NAMED_FILTERED_OUT;
		if (details & NAMED_IDLE)
			thread_make_idle(sched, thread);
	} else if (statement == SNAP_SUCCEEDED && thread->id != TASK_IDLE) {
		lives_next(sched, thread);
	} else if (statement == SNAP_SINCE) {
		take_since(thread, event, details);
	} else if (statement == SNAP_WAKING) {
		progress->woken = MIN(event->count, event->time);
		progress->runqueue = event->cpu;
		thread->waker = (struct waker){ .time = progress->woken, .cpu = CPU_NONE };
	} else if (statement == SNAP_MOVED) {
		runqueue_note_migration(sched, thread,
					(struct migration){ event->count, event->cpu });
	} else if (statement == SNAP_UNKNOWN) {
		thread_doubt_aloud(sched, thread);
	} else if (statement == SNAP_ASSUMED && event->cpu != CPU_NONE &&
		   !sched->cpus[event->cpu].switched) {
		cpu_assume_running(sched, event->cpu, thread, MIN(event->count, event->time));
	} else if (statement == SNAP_UNTIL && sched->stated.ended) {
		/* Only the window's end can keep a later time from being drawn past the trace's. */
		const ticks end = event->time < sched->window.end ? MIN(event->count, event->time)
								  : event->count;

		thread_report(sched, thread, MAX(end, progress->since), event->cpu, details & 1);
	}
}

/* No later event could have reached a thread that has lost both its id and its CPU. */
static void
take_excerpt_end(struct sched *sched, ticks now)
{
	for (size_t i = 0; !sched->stated.ended && i < sched_thread_count(sched); i++) {
		struct thread *thread = sched_thread(sched, i);

		if (thread->progress.seen && !thread->died && thread->succeeded &&
		    thread->progress.state != STATE_RUNNING)
			thread_report(sched, thread, now, thread->progress.cpu, true);
	}
	sched->stated.ended = true;
}

void
take_stated(struct sched *sched, const struct event *event)
{
	const enum statement statement = statement_of(event);
	const int32_t details = MAX(event->number, 0), cpu = details >> CPU_SHIFT;
	struct event copy = *event;

	copy.cpu = cpu >= 1 && cpu <= MAX_CPUS ? (uint16_t)(cpu - 1) : CPU_NONE;
	if (statement == SNAP_NOTHING_KNOWN || event->flags & EVENT_TIMELESS ||
	    (statement != SNAP_EXCERPT && !sched->stated.is_excerpt))
		return;
	if (statement == SNAP_EXCERPT)
		take_excerpt(sched, &copy, details);
	else if (statement == SNAP_END)
		take_excerpt_end(sched, copy.time);
	else if (statement == SNAP_GAP_BEGIN)
		sched->stated.gap_begin = copy.count;
	else if (statement == SNAP_GAP_END)
		take_gap_end(sched, &sched->found.gaps, copy.count);
	else if (statement == SNAP_SUSPENDED)
		take_gap_end(sched, &sched->suspends, copy.count);
	else if (statement == SNAP_STOPPED && copy.cpu != CPU_NONE)
		take_stopped(sched, copy.cpu, MIN(copy.count, copy.time));
	else if (statement == SNAP_UNKNOWN && copy.cpu != CPU_NONE)
		cpu_doubt_aloud(sched, copy.cpu);
	else if (statement != SNAP_CPU && statement != SNAP_HOLDS)
		take_of_thread(sched, &copy, statement, details);
	else if (copy.cpu != CPU_NONE)
		take_of_cpu(sched, &copy, statement, details);
}
