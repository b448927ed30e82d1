/* What an excerpt states at its start and its end; excerpt_events.c has what lies between. */
#include "lib/export/excerpt/parts.h"
#include "lib/trace/batch.h"

static struct event
statement(const struct excerpt *excerpt, enum statement snap, const struct thread *thread,
	  uint16_t cpu, int32_t details)
{
	struct event event = event_at(NULL, EVENT_SNAPSHOT, excerpt->now, CPU_NONE);

	details |= cpu == CPU_NONE ? 0 : (cpu + 1) << CPU_SHIFT;
	event.other_name = excerpt->words[snap];
	event.task = thread ? thread->id : TASK_NONE;
	event.number = details ? details : -1;
	/* A CPU is shown if it has events, and so is one that is quiet in the window. */
	if (snap == SNAP_CPU && excerpt->plan.has_events[cpu])
		event.cpu = cpu;
	return event;
}

void
excerpt_state(const struct excerpt *excerpt, enum statement snap, const struct thread *thread,
	      uint16_t cpu, ticks time, int32_t details)
{
	struct event event = statement(excerpt, snap, thread, cpu, details);

	event.count = time;
	put(excerpt, &event);
}

void
excerpt_state_name(struct excerpt *excerpt, const struct thread *thread, name_id name)
{
	struct record *record = &excerpt->records[thread->index];
	struct event event = statement(excerpt, SNAP_NAMED, thread, CPU_NONE,
				       (thread->idle ? NAMED_IDLE : 0) |
					       (thread->filtered_out ? NAMED_FILTERED_OUT : 0));

	event.task_name = record->told_name = name;
	event.pid = record->pid;
	record->told = true;
	put(excerpt, &event);
}

void
excerpt_doubt(const struct excerpt *excerpt, uint16_t cpu)
{
	struct event gap = event_at(NULL, EVENT_LOST, excerpt->now, cpu);

	gap.count = 0;
	put(excerpt, &gap);
}

/* The start */

static void
state_gaps(const struct excerpt *excerpt)
{
	const struct gaps *gaps = &excerpt->sched->gaps;

	for (size_t i = 0; i < gaps->count && gaps->ranges[i].begin < excerpt->sched->window.end;
	     i++) {
		/* A span that reaches the window across earlier gaps crosses the last of them. */
		if (i + 1 < gaps->count && gaps->ranges[i + 1].end < excerpt->now)
			continue;
		excerpt_state(excerpt, SNAP_GAP_BEGIN, NULL, CPU_NONE, gaps->ranges[i].begin, 0);
		excerpt_state(excerpt, SNAP_GAP_END, NULL, CPU_NONE, gaps->ranges[i].end, 0);
	}
	for (size_t i = 0; i < excerpt->sched->suspends.count; i++) {
		const struct range suspend = excerpt->sched->suspends.ranges[i];

		excerpt_state(excerpt, SNAP_GAP_BEGIN, NULL, CPU_NONE, suspend.begin, 0);
		excerpt_state(excerpt, SNAP_SUSPENDED, NULL, CPU_NONE, suspend.end, 0);
	}
}

static void
state_migrations(const struct excerpt *excerpt, const struct thread *thread,
		 const GArray *migrations, int32_t whose)
{
	for (size_t i = 0; migrations && i < migrations->len; i++) {
		const struct migration *migration = &g_array_index(migrations, struct migration, i);

		excerpt_state(excerpt, SNAP_MOVED, thread, migration->orig_cpu, migration->time,
			      whose);
	}
}

static void
state_holds(const struct excerpt *excerpt, const struct thread *thread)
{
	for (uint16_t number = 0; number < (uint16_t)excerpt->sched->cpu_count; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (cpu->came == thread && keeps_on(excerpt, thread, number))
			excerpt_state(excerpt, SNAP_HOLDS, thread, number, cpu->since,
				      (cpu->lost ? HOLDS_LOST : 0) |
					      (cpu->evicted ? HOLDS_EVICTED : 0));
	}
}

static int32_t
details_of(const struct thread_progress *progress)
{
	return progress->state | progress->wake << SINCE_WAKE_SHIFT |
	       (progress->seen ? 0 : SINCE_UNSEEN) | (progress->newborn ? SINCE_NEWBORN : 0) |
	       (progress->doomed ? SINCE_DOOMED : 0) | (progress->exiting ? SINCE_EXITING : 0) |
	       (progress->runqueue_known ? SINCE_RUNQUEUE_KNOWN : 0) |
	       (progress->awaits_waking ? SINCE_AWAITS_WAKING : 0);
}

static void
state_thread(struct excerpt *excerpt, const struct thread *thread)
{
	const struct thread_progress *progress = &thread->progress;
	const struct record *record = &excerpt->records[thread->index];
	const bool waking = progress->wake != WAKE_NONE || progress->runqueue != progress->cpu;
	const bool present = !thread->succeeded;

	if (!record->held && !(present && (progress->seen || waking || progress->exiting)))
		return;
	if (record->held || !thread->idle)
		excerpt_state(excerpt, SNAP_SINCE, thread, progress->cpu, progress->since,
			      details_of(progress) | (thread->died ? SINCE_DIED : 0));
	if (waking && !thread->died && !thread->idle)
		excerpt_state(excerpt, SNAP_WAKING, thread, progress->runqueue,
			      progress->wake == WAKE_DONE ? progress->since : progress->woken, 0);
	state_migrations(excerpt, thread, thread->migrations, 0);
	if (thread->id != TASK_IDLE)
		excerpt_state_name(excerpt, thread, name_now(excerpt, thread));
	if (record->held)
		state_holds(excerpt, thread);
	if (!present)
		excerpt_state(excerpt, SNAP_SUCCEEDED, thread, CPU_NONE, TICKS_MAX, 0);
}

static void
state_threads(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;

	for (size_t i = 0; i < excerpt->record_count; i++) {
		const struct thread *thread = sched_thread(sched, i);
		struct record *record = &excerpt->records[i];

		if (thread->idle)
			record->kept = !excerpt->plan.picks_threads;
		else if ((thread->died && !record->held) || sched->selected_cpus)
			record->kept = record->listed;
		else
			record->kept = thread->selected;
		if (record->kept)
			state_thread(excerpt, thread);
	}
}

static void
state_cpus(struct excerpt *excerpt)
{
	for (uint16_t number = 0; number < MAX_CPUS; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (excerpt->sched->selected_cpus ? excerpt->sched->selected_cpus[number]
						  : excerpt->plan.has_events[number])
			excerpt_state(excerpt, SNAP_CPU, NULL, number, TICKS_MAX, cpu->has_idled);
		if (cpu->came && cpu->came->index < excerpt->record_count)
			excerpt->records[cpu->came->index].held = true;
	}
}

void
excerpt_begin(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;
	struct trace_caps facts = sched->facts;

	excerpt->stage = INSIDE;
	excerpt->now = MAX(sched->window.begin, excerpt->plan.extent.begin);
	facts.has_idle &= !excerpt->plan.picks_threads;
	excerpt_state(excerpt, SNAP_EXCERPT, NULL, CPU_NONE, sched->window.end,
		      facts_to_bits(sched, &facts) | (sched->selected_cpus ? FACT_SOME_CPUS : 0));
	state_gaps(excerpt);
	state_cpus(excerpt);
	state_threads(excerpt);
}

/* The end */

void
excerpt_end(struct excerpt *excerpt)
{
	if (excerpt->stage == BEFORE)
		excerpt_begin(excerpt);
	if (excerpt->stage == AFTER)
		return;
	excerpt->stage = AFTER;
	excerpt->now = MIN(excerpt->sched->window.end, excerpt->plan.extent.end);
	excerpt_state(excerpt, SNAP_END, NULL, CPU_NONE, TICKS_MAX, 0);
	for (size_t i = 0; i < excerpt->record_count; i++) {
		const struct thread *thread = sched_thread(excerpt->sched, i);
		struct record *record = &excerpt->records[i];

		record->succeeded = thread->succeeded;
		record->ran = thread->progress.state == STATE_RUNNING;
		if (record->told && !record->succeeded && record->told_name != record->last_name)
			excerpt_state_name(excerpt, thread, record->last_name);
	}
}

static void
hear_span(void *self, const struct span *span)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage != AFTER || !keeps(excerpt, span->thread))
		return;

	const struct record *record = &excerpt->records[span->thread->index];
	const int32_t whose = record->succeeded ? OF_PREDECESSOR : 0;

	if (record->succeeded && !record->ran)
		return;
	excerpt_state(excerpt, SNAP_SINCE, span->thread, span->cpu, span->whole.begin,
		      whose | (int32_t)span->state |
			      (span->waker ? WAKE_DONE << SINCE_WAKE_SHIFT : 0) |
			      (span->thread->progress.unwoken ? SINCE_UNWOKEN : 0) |
			      (span->runqueue_unknown ? SINCE_RUNQUEUE_UNKNOWN : 0));
	state_migrations(excerpt, span->thread, span->migrations, whose);
	excerpt_state(excerpt, SNAP_UNTIL, span->thread, span->cpu, span->whole.end,
		      whose | span->open);
}

static void
hear_slice(void *self, const struct slice *slice)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage != AFTER || slice->state != CPU_UNKNOWN ||
	    !keeps_on(excerpt, excerpt->sched->cpus[slice->cpu].came, slice->cpu) ||
	    range_length(suspended_part(excerpt->sched, slice->whole)) ==
		    range_length(slice->whole))
		return;
	/* The start is known of a slice that its CPU's recording ended in. */
	if (slice->whole.begin > excerpt->sched->cpus[slice->cpu].since)
		excerpt_state(excerpt, SNAP_STOPPED, NULL, slice->cpu, slice->whole.begin, 0);
	else
		excerpt_doubt(excerpt, slice->cpu);
}

static void
state_unknown(void *self, const struct thread *thread, uint16_t cpu)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage == INSIDE &&
	    (thread ? keeps(excerpt, thread) && !thread->succeeded
		    : keeps_on(excerpt, excerpt->sched->cpus[cpu].came, cpu)))
		excerpt_state(excerpt, SNAP_UNKNOWN, thread, cpu, TICKS_MAX, 0);
}

static void
state_assumed(void *self, const struct thread *thread, uint16_t cpu, ticks since)
{
	struct excerpt *excerpt = self;

	if (excerpt->stage == BEFORE || !keeps_on(excerpt, thread, cpu) || since > excerpt->now)
		return;
	excerpt_state(excerpt, SNAP_ASSUMED, thread, cpu, since, 0);
	if (thread->id != TASK_IDLE)
		excerpt_state_name(excerpt, thread, excerpt->records[thread->index].last_name);
}

void
excerpt_start(struct excerpt *excerpt)
{
	excerpt->sched->witness = (struct witness){ excerpt, state_unknown, state_assumed };
}

struct excerpt *
excerpt_new(struct sched *sched, const struct excerpt_plan *plan, struct observer *observer)
{
	struct excerpt *excerpt = g_new0(struct excerpt, 1);

	excerpt->sched = sched;
	excerpt->plan = *plan;
	excerpt->record_count = sched_thread_count(sched);
	excerpt->records = g_new(struct record, excerpt->record_count);
	for (size_t i = 0; i < excerpt->record_count; i++) {
		const struct thread *thread = sched_thread(sched, i);

		excerpt->records[i] = (struct record){ .last_name = thread->last_name,
						       .pid = thread->pid,
						       .listed = thread_is_listed(thread) };
	}
	for (enum statement snap = SNAP_EXCERPT; snap < SNAP_NOTHING_KNOWN; snap++)
		excerpt->words[snap] = statement_word(snap);
	*observer = (struct observer){
		.self = excerpt, .slice = hear_slice, .span = hear_span, .wakers = true
	};
	return excerpt;
}

void
excerpt_free(struct excerpt *excerpt)
{
	g_free(excerpt->records);
	g_free(excerpt);
}
