/*
 * An excerpt keeps the events of the threads that the filter lists, on every CPU, since a thread
 * brings its state with it. Any other thread in a switch becomes "not recorded", which leaves that
 * part of the CPU's time unknown; it is named only where it wakes or makes a kept one.
 */
#include "lib/sched/excerpt.h"

#include "lib/sched/stated.h"
#include "lib/trace/batch.h"

enum stage {
	BEFORE,
	INSIDE,
	AFTER,
};

/* Of a thread. The model's own name and pid change as the pass goes on. */
struct record {
	GQuark last_name, told_name;
	int32_t pid;
	bool listed, kept, told;
	bool held;	     /* by a CPU, at the start */
	bool succeeded, ran; /* at the end */
};

struct excerpt {
	struct sched *sched;
	struct excerpt_plan plan;
	enum stage stage;
	ticks now;
	struct record *records;
	size_t record_count;
	GQuark words[SAYS_NOTHING_KNOWN];
};

static void
put(const struct excerpt *excerpt, const struct event *event)
{
	excerpt->plan.write(excerpt->plan.self, event);
}

static struct event
statement(const struct excerpt *excerpt, enum statement says, const struct thread *thread,
	  uint16_t cpu, int32_t details)
{
	struct event event = event_at(NULL, EVENT_STATED, excerpt->now, CPU_NONE);

	details |= cpu == CPU_NONE ? 0 : (cpu + 1) << CPU_SHIFT;
	event.other_name = excerpt->words[says];
	event.task = thread ? thread->id : TASK_NONE;
	event.number = details ? details : -1;
	/* A CPU is shown if it has events, and so is one that is quiet in the window. */
	if (says == SAYS_CPU && excerpt->plan.has_events[cpu])
		event.cpu = cpu;
	return event;
}

static void
state(const struct excerpt *excerpt, enum statement says, const struct thread *thread, uint16_t cpu,
      ticks time, int32_t details)
{
	struct event event = statement(excerpt, says, thread, cpu, details);

	event.count = time;
	put(excerpt, &event);
}

/* What the model does not yet know stays so. */
static struct thread *
present_life(const struct excerpt *excerpt, task_id id, uint16_t cpu)
{
	return id == TASK_NONE ? NULL : idmap_get(&excerpt->sched->lives, lives_key(id, cpu));
}

static inline bool
keeps(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread && thread->index < excerpt->record_count &&
	       excerpt->records[thread->index].kept;
}

/* Idle time is kept only where all of a CPU's time is. */
static inline bool
keeps_on(const struct excerpt *excerpt, const struct thread *thread, uint16_t cpu)
{
	return thread && keeps(excerpt, thread) &&
	       (!thread->idle || cpu_is_selected(excerpt->sched, cpu));
}

static void
state_name(struct excerpt *excerpt, const struct thread *thread, GQuark name)
{
	struct record *record = &excerpt->records[thread->index];
	struct event event = statement(excerpt, SAYS_NAMED, thread, CPU_NONE, thread->idle);

	event.task_name = record->told_name = name;
	event.pid = record->pid;
	record->told = true;
	put(excerpt, &event);
}

/* One that dies may pass its id on before the end, when last names are stated. */
static inline GQuark
name_now(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread->name && !thread->died && !thread->progress.doomed
		       ? thread->name
		       : excerpt->records[thread->index].last_name;
}

/* States the name that a thread has now, unless that has been done. */
static inline void
introduce(struct excerpt *excerpt, const struct thread *thread)
{
	if (!keeps(excerpt, thread) || thread->id == TASK_IDLE)
		return;

	const struct record *record = &excerpt->records[thread->index];
	const GQuark name = name_now(excerpt, thread);

	if (G_UNLIKELY(!record->told || record->told_name != name) &&
	    is_present_life(excerpt->sched, thread))
		state_name(excerpt, thread, name);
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
		state(excerpt, SAYS_GAP_BEGIN, NULL, CPU_NONE, gaps->ranges[i].begin, 0);
		state(excerpt, SAYS_GAP_END, NULL, CPU_NONE, gaps->ranges[i].end, 0);
	}
}

static void
state_holds(const struct excerpt *excerpt, const struct thread *thread)
{
	for (uint16_t number = 0; number < (uint16_t)excerpt->sched->cpu_count; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (cpu->came == thread && keeps_on(excerpt, thread, number))
			state(excerpt, SAYS_HOLDS, thread, number, cpu->since,
			      (cpu->lost ? HOLDS_LOST : 0) | (cpu->evicted ? HOLDS_EVICTED : 0));
	}
}

static int32_t
details_of(const struct thread_progress *progress)
{
	return progress->state | progress->wake << SINCE_WAKE_SHIFT |
	       (progress->seen ? 0 : SINCE_UNSEEN) | (progress->newborn ? SINCE_NEWBORN : 0) |
	       (progress->doomed ? SINCE_DOOMED : 0) | (progress->exiting ? SINCE_EXITING : 0);
}

static void
state_thread(struct excerpt *excerpt, const struct thread *thread)
{
	const struct thread_progress *progress = &thread->progress;
	const struct record *record = &excerpt->records[thread->index];
	const bool waking = progress->wake != WAKE_NONE || progress->target != progress->cpu;
	const bool present = is_present_life(excerpt->sched, thread);

	if (!record->held && !(present && (progress->seen || waking || progress->exiting)))
		return;
	if (record->held || !thread->idle)
		state(excerpt, SAYS_SINCE, thread, progress->cpu, progress->since,
		      details_of(progress) | (thread->died ? SINCE_DIED : 0));
	if (waking && !thread->died && !thread->idle)
		state(excerpt, SAYS_WAKING, thread, progress->target,
		      progress->wake == WAKE_DONE ? progress->since : progress->woken, 0);
	if (thread->id != TASK_IDLE)
		state_name(excerpt, thread, name_now(excerpt, thread));
	if (record->held)
		state_holds(excerpt, thread);
	if (!present)
		state(excerpt, SAYS_SUCCEEDED, thread, CPU_NONE, TICKS_MAX, 0);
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
			state(excerpt, SAYS_CPU, NULL, number, TICKS_MAX, cpu->has_idled);
		if (cpu->came && cpu->came->index < excerpt->record_count)
			excerpt->records[cpu->came->index].held = true;
	}
}

static void
begin(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;
	struct sched_facts facts = sched->facts;

	excerpt->stage = INSIDE;
	excerpt->now = MAX(sched->window.begin, excerpt->plan.extent.begin);
	facts.tells_idle &= !excerpt->plan.picks_threads;
	state(excerpt, SAYS_EXCERPT, NULL, CPU_NONE, sched->window.end,
	      facts_to_bits(&facts) | (sched->selected_cpus ? FACT_SOME_CPUS : 0));
	state_gaps(excerpt);
	state_cpus(excerpt);
	state_threads(excerpt);
}

/* The events */

/* Who held the event's CPU, and who had the ids that it names, before the model took it. */
struct before {
	const struct thread *came, *task, *other;
	bool task_lived, other_lived, other_ran;
};

/* Whoever came to the CPU is not the one that leaves it next. */
static void
put_doubt(const struct excerpt *excerpt, uint16_t cpu)
{
	struct event gap = event_at(NULL, EVENT_LOST, excerpt->now, cpu);

	gap.count = 0;
	put(excerpt, &gap);
}

static void
put_switch(struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const struct thread *left = excerpt->sched->left;
	const struct thread *comer = event->kind == EVENT_SWITCH
					     ? present_life(excerpt, event->other, event->cpu)
					     : NULL;
	const bool keeps_left = keeps_on(excerpt, left, event->cpu);
	const bool keeps_comer = keeps_on(excerpt, comer, event->cpu);

	if (!keeps_left && keeps_on(excerpt, before->came, event->cpu))
		put_doubt(excerpt, event->cpu);
	else if (!keeps_left && !keeps_comer)
		return;
	event->task = keeps_left ? left->id : TASK_NONE;
	if (!keeps_comer) {
		event->other = TASK_NONE;
		event->other_name = 0;
	}
	put(excerpt, event);
	introduce(excerpt, left);
	introduce(excerpt, comer);
}

/* For an event that is left out, but that took the CPU from a thread that is kept. */
static void
put_eviction(const struct excerpt *excerpt, uint16_t cpu, const struct before *before)
{
	if (!keeps_on(excerpt, before->came, cpu) || excerpt->sched->cpus[cpu].came == before->came)
		return;

	struct event out = event_at(NULL, EVENT_SWITCH_OUT, excerpt->now, cpu);

	out.leave = LEAVE_UNTOLD;
	put_doubt(excerpt, cpu);
	put(excerpt, &out);
}

/* Its birth ended a life that is kept, so that was written; none of its own time is. */
static void
disown(const struct excerpt *excerpt, const struct thread *thread)
{
	state(excerpt, SAYS_SINCE, thread, CPU_NONE, excerpt->now, STATE_DEAD);
}

/* Some events set a name or a pid of their own. */
static void
introduce_anew(struct excerpt *excerpt, const struct thread *thread)
{
	excerpt->records[thread->index].told = false;
	introduce(excerpt, thread);
}

static void
put_exec(struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const struct thread *after = present_life(excerpt, event->task, event->cpu);
	const bool takes_over = before->other_ran && event->other != event->task &&
				excerpt->sched->cpus[event->cpu].came != before->came;
	const bool ends_kept = takes_over && (keeps(excerpt, before->other) ||
					      (before->task_lived && keeps(excerpt, before->task)));

	if (!keeps(excerpt, after) && !ends_kept) {
		put_eviction(excerpt, event->cpu, before);
		return;
	}
	if (!takes_over) {
		event->other = event->other == event->task ? event->task : TASK_NONE;
	} else if (!keeps(excerpt, before->other)) {
		state(excerpt, SAYS_SINCE, before->other, event->cpu, excerpt->now, STATE_RUNNING);
		state(excerpt, SAYS_HOLDS, before->other, event->cpu, excerpt->now, 0);
	}
	put(excerpt, event);
	if (keeps(excerpt, after)) {
		introduce_anew(excerpt, after);
	} else {
		disown(excerpt, after);
		state(excerpt, SAYS_HOLDS, NULL, event->cpu, excerpt->now, 0);
	}
}

/* An event in one thread that is about another. */
static void
put_about(struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const struct thread *other = present_life(excerpt, event->other, event->cpu);
	const bool replaces_kept =
		other != before->other && before->other_lived && keeps(excerpt, before->other);

	if (!keeps(excerpt, other) && !replaces_kept) {
		put_eviction(excerpt, event->cpu, before);
		return;
	}

	const struct thread *task = context_of(excerpt->sched, event);

	if (task)
		event->task = task->id;
	if (task && !task->idle && !keeps(excerpt, task))
		event->task_name = task->name;
	put(excerpt, event);
	introduce(excerpt, task);
	if (!keeps(excerpt, other))
		disown(excerpt, other);
	else if (event->kind == EVENT_FORK || event->kind == EVENT_NAME)
		introduce_anew(excerpt, other);
	else
		introduce(excerpt, other);
}

/* An event of one thread: it comes to a CPU, or an excerpt that is cut again states something. */
static void
put_own(struct excerpt *excerpt, const struct event *event, const struct before *before)
{
	const struct thread *task = present_life(excerpt, event->task, event->cpu);

	if (keeps_on(excerpt, task, event->cpu) ||
	    (event->kind == EVENT_STATED && event->task == TASK_NONE)) {
		if (event->kind != EVENT_STATED || statement_of(event) != SAYS_NAMED)
			put(excerpt, event);
		introduce(excerpt, task);
	} else {
		put_eviction(excerpt, event->cpu, before);
	}
}

static void
put_taken(struct excerpt *excerpt, struct event event, const struct before *before)
{
	const kind_set kind = KIND(event.kind);

	event.task_name = 0;
	event.pid = PID_NONE;
	if (kind & (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT))) {
		put_switch(excerpt, &event, before);
	} else if (kind & (KINDS_INTERRUPT | KIND(EVENT_LOST))) {
		event.task = TASK_NONE;
		if (event.kind == EVENT_LOST || cpu_is_selected(excerpt->sched, event.cpu))
			put(excerpt, &event);
	} else if (kind & (KIND(EVENT_SWITCH_IN) | KIND(EVENT_STATED))) {
		put_own(excerpt, &event, before);
	} else if (event.kind == EVENT_EXEC) {
		put_exec(excerpt, &event, before);
	} else if (!(event.flags & EVENT_HINT)) {
		put_about(excerpt, &event, before);
	}
}

static struct before
look_before(const struct excerpt *excerpt, const struct event *event)
{
	static const kind_set common = KIND(EVENT_SWITCH) | KINDS_INTERRUPT;
	struct before before = { .came = event->cpu == CPU_NONE
						 ? NULL
						 : excerpt->sched->cpus[event->cpu].came };

	if (common & KIND(event->kind))
		return before;
	if (event->kind == EVENT_EXEC)
		before.task = present_life(excerpt, event->task, event->cpu);
	before.other = present_life(excerpt, event->other, event->cpu);
	before.other_ran =
		before.other && before.other == sched_running(excerpt->sched, event->cpu);
	before.task_lived = before.task && !before.task->died;
	before.other_lived = before.other && !before.other->died;
	return before;
}

void
excerpt_take(struct excerpt *excerpt, const struct event *event)
{
	const struct range window = excerpt->sched->window;
	const bool stated = event->kind == EVENT_STATED;
	const bool timed = !(event->flags & EVENT_TIMELESS);

	if (G_UNLIKELY(excerpt->stage != AFTER && timed &&
		       (event->time >= window.end || (stated && statement_of(event) == SAYS_END))))
		excerpt_end(excerpt);
	if (G_UNLIKELY(excerpt->stage == BEFORE && timed && event->time >= window.begin &&
		       (!stated || event->time > MAX(window.begin, excerpt->plan.extent.begin))))
		begin(excerpt);
	if (excerpt->stage != INSIDE || !timed) {
		sched_take(excerpt->sched, event);
		return;
	}

	const struct before before = look_before(excerpt, event);

	excerpt->now = event->time;
	sched_take(excerpt->sched, event);
	put_taken(excerpt, *event, &before);
}

/* The end */

void
excerpt_end(struct excerpt *excerpt)
{
	if (excerpt->stage == BEFORE)
		begin(excerpt);
	if (excerpt->stage == AFTER)
		return;
	excerpt->stage = AFTER;
	excerpt->now = MIN(excerpt->sched->window.end, excerpt->plan.extent.end);
	state(excerpt, SAYS_END, NULL, CPU_NONE, TICKS_MAX, 0);
	for (size_t i = 0; i < excerpt->record_count; i++) {
		const struct thread *thread = sched_thread(excerpt->sched, i);
		struct record *record = &excerpt->records[i];

		record->succeeded = !is_present_life(excerpt->sched, thread);
		record->ran = thread->progress.state == STATE_RUNNING;
		if (record->told && !record->succeeded && record->told_name != record->last_name)
			state_name(excerpt, thread, record->last_name);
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
	state(excerpt, SAYS_SINCE, span->thread, span->cpu, span->whole.begin,
	      whose | (int32_t)span->state | (span->waker ? WAKE_DONE << SINCE_WAKE_SHIFT : 0));
	state(excerpt, SAYS_UNTIL, span->thread, span->cpu, span->whole.end, whose | span->open);
}

static void
hear_slice(void *self, const struct slice *slice)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage == AFTER && slice->state == CPU_UNKNOWN &&
	    keeps_on(excerpt, excerpt->sched->cpus[slice->cpu].came, slice->cpu))
		put_doubt(excerpt, slice->cpu);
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
	for (enum statement says = SAYS_EXCERPT; says < SAYS_NOTHING_KNOWN; says++)
		excerpt->words[says] = statement_word(says);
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
