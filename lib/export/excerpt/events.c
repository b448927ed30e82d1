/*
 * An excerpt keeps the events of the threads that the filter lists, on every CPU, since a thread
 * brings its state with it. Any other thread in a switch becomes "not recorded", which leaves that
 * part of the CPU's time unknown; it is named only where it wakes or makes a kept one.
 */
#include "lib/export/excerpt/parts.h"
#include "lib/symbols/symbolizer.h"
#include "lib/trace/batch.h"

#define KINDS_OF_ONE_THREAD                                                                        \
	(KINDS_SYSCALL | KINDS_LOCK | KIND(EVENT_COUNTER) | KIND(EVENT_TIMER_START))

void
put_with_stack(const struct excerpt *excerpt, struct event event, stack_id stack, size_t skipped)
{
	struct frame frames[MAX_FRAMES];
	const size_t count = stacks_frames(sched_stacks(excerpt->sched), stack, frames);

	for (size_t i = skipped; i < count; i++)
		frames[i].symbol =
			symbolizer_function(excerpt->pass.query->info->symbolizer, &frames[i]);
	if (count > skipped)
		event_set_payload(&event, frames + skipped, (count - skipped) * sizeof(*frames));
	put(excerpt, &event);
}

/* Returns the thread that has an id now, or NULL. It never adds one to the model. */
static struct thread *
present_life(const struct excerpt *excerpt, task_id id, uint16_t cpu)
{
	return id == TASK_NONE ? NULL : idmap_get(&excerpt->sched->by_id, thread_key(id, cpu));
}

/* Writes the name that a thread has now, unless that has been done. */
static inline void
update_name(struct excerpt *excerpt, const struct thread *thread)
{
	if (!thread || !keeps(excerpt, thread) || thread->id == TASK_IDLE)
		return;

	const struct thread_entry *entry = &excerpt->entries[thread->index];
	const name_id name = name_now(excerpt, thread);

	if (G_UNLIKELY(!entry->named || entry->written_name != name) && !thread->succeeded)
		excerpt_snapshot_name(excerpt, thread, name);
}

/* Who held the event's CPU, and who had the ids that it names, before the model took it. */
struct before {
	const struct thread *curr, *task, *other;
	enum prev_state prev_state;	  /* that a switch truly has */
	stack_id task_stack, waker_stack; /* that an EVENT_STACK may add to */
	bool task_lived, other_lived, other_ran;
};

static void
put_switch(struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const struct thread *last_prev = excerpt->sched->last_prev;
	const struct thread *next = event->kind == EVENT_SWITCH
					    ? present_life(excerpt, event->other, event->cpu)
					    : NULL;
	const bool keeps_prev = keeps_on(excerpt, last_prev, event->cpu);
	const bool keeps_next = keeps_on(excerpt, next, event->cpu);

	if (!keeps_prev && keeps_on(excerpt, before->curr, event->cpu))
		excerpt_write_loss(excerpt, event->cpu);
	else if (!keeps_prev && !keeps_next)
		return;
	event->task = keeps_prev ? last_prev->id : TASK_NONE;
	event->sw.prev_state = (uint8_t)before->prev_state;
	if (!keeps_prev)
		event->sw.prev_prio = PRIORITY_UNKNOWN;
	if (!keeps_next) {
		event->sw.next_prio = PRIORITY_UNKNOWN;
		event->other = TASK_NONE;
		event->other_name = 0;
	}
	put_with_stack(excerpt, *event,
		       keeps_prev && last_prev->status.state != STATE_DEAD ? last_prev->stack : 0,
		       0);
	update_name(excerpt, last_prev);
	update_name(excerpt, next);
}

/* Writes a switch-out in place of a dropped event that took the CPU from a kept thread. */
static void
put_implied_switch_out(const struct excerpt *excerpt, uint16_t cpu, const struct before *before)
{
	if (!keeps_on(excerpt, before->curr, cpu) || excerpt->sched->cpus[cpu].curr == before->curr)
		return;

	struct event out = event_at(NULL, EVENT_SWITCH_OUT, excerpt->now, cpu);

	out.sw.prev_state = PREV_UNKNOWN;
	excerpt_write_loss(excerpt, cpu);
	put(excerpt, &out);
}

/* Hides a thread that is not kept, whose birth was written because it ended a kept life. */
static void
write_dead(const struct excerpt *excerpt, const struct thread *thread)
{
	excerpt_snapshot(excerpt, SNAP_SINCE, thread, CPU_NONE, excerpt->now, STATE_DEAD);
}

/* Writes a thread's name again, after an event that sets a name or a pid of its own. */
static void
rewrite_name(struct excerpt *excerpt, const struct thread *thread)
{
	excerpt->entries[thread->index].named = false;
	update_name(excerpt, thread);
}

static void
put_exec(struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const struct thread *after = present_life(excerpt, event->task, event->cpu);
	const bool takes_over = before->other_ran && event->other != event->task &&
				excerpt->sched->cpus[event->cpu].curr != before->curr;
	const bool ends_kept = takes_over && (keeps(excerpt, before->other) ||
					      (before->task_lived && keeps(excerpt, before->task)));

	if (!keeps(excerpt, after) && !ends_kept) {
		put_implied_switch_out(excerpt, event->cpu, before);
		return;
	}
	if (!takes_over) {
		event->other = event->other == event->task ? event->task : TASK_NONE;
	} else if (!keeps(excerpt, before->other)) {
		excerpt_snapshot(excerpt, SNAP_SINCE, before->other, event->cpu, excerpt->now,
				 STATE_RUNNING);
		excerpt_snapshot(excerpt, SNAP_HOLDS, before->other, event->cpu, excerpt->now, 0);
	}
	put(excerpt, event);
	if (keeps(excerpt, after)) {
		rewrite_name(excerpt, after);
	} else {
		write_dead(excerpt, after);
		excerpt_snapshot(excerpt, SNAP_HOLDS, NULL, event->cpu, excerpt->now, 0);
	}
}

/* Writes an event in one thread that is about another, such as a wake-up. */
static void
put_about(struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const struct thread *other = present_life(excerpt, event->other, event->cpu);
	const bool replaces_kept =
		other != before->other && before->other_lived && keeps(excerpt, before->other);

	if (!keeps(excerpt, other) && !replaces_kept) {
		put_implied_switch_out(excerpt, event->cpu, before);
		return;
	}

	const struct thread *task = current_thread(excerpt->sched, event);

	if (task)
		event->task = task->id;
	if (task && !task->idle && !keeps(excerpt, task))
		event->task_name = task->name;

	const bool woke = (event->kind == EVENT_WAKING || event->kind == EVENT_WAKEUP) && other &&
			  other->waker.time == event->time;

	/* A thread's cgroups are stated with its name. */
	if (event->kind != EVENT_CGROUP)
		put_with_stack(excerpt, *event, woke ? other->waker.stack : 0, 0);
	update_name(excerpt, task);
	if (!keeps(excerpt, other))
		write_dead(excerpt, other);
	else if (event->kind == EVENT_FORK || event->kind == EVENT_NAME)
		rewrite_name(excerpt, other);
	else
		update_name(excerpt, other);
}

static bool
is_stated_anew(enum snapshot_word word)
{
	return word == SNAP_NAMED || word == SNAP_CGROUP || word == SNAP_THROTTLED ||
	       word == SNAP_AT;
}

/* Writes what a stack that follows its event has added to the sleep's or the waker's. */
static void
put_stack(const struct excerpt *excerpt, struct event *event, const struct before *before)
{
	const bool is_wakers = before->other && before->other->waker.stack != before->waker_stack;
	const struct thread *owner = is_wakers ? before->other : before->task;
	struct frame had[MAX_FRAMES];

	if (!keeps(excerpt, owner) || (!is_wakers && owner->stack == before->task_stack))
		return;
	event->task = is_wakers ? TASK_NONE : owner->id;
	put_with_stack(excerpt, *event, is_wakers ? owner->waker.stack : owner->stack,
		       stacks_frames(sched_stacks(excerpt->sched),
				     is_wakers ? before->waker_stack : before->task_stack, had));
}

/* Writes an event that changes no thread's state, such as a system call's. */
static void
put_in_thread(struct excerpt *excerpt, struct event *event)
{
	const struct thread *task = current_thread(excerpt->sched, event);
	const bool is_kept = keeps_on(excerpt, task, event->cpu);

	/* The model passes over a call whose exits were not recorded. */
	if ((!is_kept && !(event->flags & IN_INTERRUPT && event->kind == EVENT_TIMER_START)) ||
	    (event->kind == EVENT_SYSCALL_ENTRY && !task->syscall.active))
		return;
	event->task = is_kept ? task->id : TASK_NONE;
	put(excerpt, event);
	update_name(excerpt, task);
}

/* Writes an event of one thread: a switch-in, or a snapshot of an excerpt that is cut again. */
static void
put_own(struct excerpt *excerpt, const struct event *event, const struct before *before)
{
	const struct thread *task = present_life(excerpt, event->task, event->cpu);

	if (keeps_on(excerpt, task, event->cpu) ||
	    (event->kind == EVENT_SNAPSHOT && event->task == TASK_NONE)) {
		if (event->kind != EVENT_SNAPSHOT || !is_stated_anew(snapshot_word_of(event)))
			put(excerpt, event);
		update_name(excerpt, task);
	} else {
		put_implied_switch_out(excerpt, event->cpu, before);
	}
}

static void
put_taken(struct excerpt *excerpt, struct event event, const struct before *before)
{
	const kind_set kind = KIND(event.kind);

	if (kind & (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT))) {
		put_switch(excerpt, &event, before);
	} else if (kind & KINDS_OF_ONE_THREAD) {
		put_in_thread(excerpt, &event);
	} else if (event.kind == EVENT_STACK) {
		put_stack(excerpt, &event, before);
	} else if (event.kind == EVENT_CPU_MAX) {
		if (keeps_cgroup(excerpt, event.cpu_max.path))
			put(excerpt, &event);
	} else if (kind & (KINDS_INTERRUPT | KIND(EVENT_LOST))) {
		/* A callback's wake-ups are matched to it by the thread that it came on top of. */
		if (event.kind != EVENT_TIMER_ENTRY ||
		    !keeps(excerpt, present_life(excerpt, event.task, event.cpu)))
			event.task = TASK_NONE;
		if (event.kind == EVENT_LOST || selects_cpu(excerpt->selection, event.cpu))
			put(excerpt, &event);
	} else if (kind & (KIND(EVENT_CPU_IDLE) | KIND(EVENT_CPU_FREQUENCY))) {
		event.task = TASK_NONE;
		if (event.power.cpu < MAX_CPUS &&
		    selects_cpu(excerpt->selection, (uint16_t)event.power.cpu))
			put(excerpt, &event);
		put_implied_switch_out(excerpt, event.cpu, before);
	} else if (kind & (KIND(EVENT_SWITCH_IN) | KIND(EVENT_SNAPSHOT))) {
		put_own(excerpt, &event, before);
	} else if (kind & (KIND(EVENT_SUSPEND) | KIND(EVENT_RESUME) | KIND(EVENT_CPU_OFFLINE) |
			   KIND(EVENT_CPU_ONLINE))) {
		event.task = TASK_NONE;
		put(excerpt, &event);
	} else if (event.kind == EVENT_EXEC) {
		put_exec(excerpt, &event, before);
	} else if (!(event.flags & EVENT_HINT) || event.kind == EVENT_CGROUP) {
		put_about(excerpt, &event, before);
	}
}

static struct before
look_before(const struct excerpt *excerpt, const struct event *event)
{
	static const kind_set common = KIND(EVENT_SWITCH) | KINDS_INTERRUPT | KINDS_OF_ONE_THREAD;
	struct before before = { .curr = event->cpu == CPU_NONE
						 ? NULL
						 : excerpt->sched->cpus[event->cpu].curr };

	if (event->kind == EVENT_SWITCH || event->kind == EVENT_SWITCH_OUT)
		before.prev_state = prev_state_of(excerpt->sched, event);
	if (common & KIND(event->kind))
		return before;
	if (event->kind == EVENT_STACK) {
		before.task = current_thread(excerpt->sched, event);
		before.other =
			event->cpu == CPU_NONE ? NULL : excerpt->sched->cpus[event->cpu].wakee;
		before.task_stack = before.task ? before.task->stack : 0;
		before.waker_stack = before.other ? before.other->waker.stack : 0;
		return before;
	}
	if (event->kind == EVENT_EXEC)
		before.task = present_life(excerpt, event->task, event->cpu);
	before.other = present_life(excerpt, event->other, event->cpu);
	before.other_ran =
		before.other && before.other == sched_running(excerpt->sched, event->cpu);
	before.task_lived = before.task && !before.task->died;
	before.other_lived = before.other && !before.other->died;
	return before;
}

/* An excerpt's start gives the stacks of sleeps among its statements. */
static bool
is_stated_stack(const struct event *event)
{
	return event->kind == EVENT_STACK && event->cpu == CPU_NONE;
}

static void
take_event(struct excerpt *excerpt, const struct batch *batch, size_t index)
{
	const struct event *event = &batch->events[index];
	const struct range window = excerpt->selection->window;
	const bool snapshot = event->kind == EVENT_SNAPSHOT,
		   is_outside = event->flags & EVENT_OUTSIDE;
	const bool timed = !(event->flags & EVENT_TIMELESS);

	if (G_UNLIKELY(excerpt->stage != AFTER && timed &&
		       (event->time >= window.end ||
			(snapshot && snapshot_word_of(event) == SNAP_END))))
		excerpt_end(excerpt);
	if (G_UNLIKELY(excerpt->stage == BEFORE && timed && event->time >= window.begin &&
		       (!(snapshot || is_outside || is_stated_stack(event)) ||
			event->time > MAX(window.begin, excerpt->extent.begin))))
		excerpt_begin(excerpt);
	if (excerpt->stage == INSIDE && timed)
		excerpt->now = event->time;
	if (G_UNLIKELY(event->kind == EVENT_CPU_FREQUENCY) && event->power.cpu < MAX_CPUS)
		excerpt->frequencies[event->power.cpu] =
			(struct frequency_entry){ event->time, event->power.state };
	if (excerpt->stage != INSIDE || !timed || is_outside || event->kind == EVENT_MARK ||
	    !batch_wants(batch, event->kind)) {
		sched_take_one(excerpt->sched, batch, index);
		if (timed && event->kind == EVENT_MARK)
			open_markers_take(excerpt, event);
		else if (timed && excerpt->stage == BEFORE)
			outside_take_earlier(excerpt, event);
		return;
	}

	const struct before before = look_before(excerpt, event);

	sched_take_one(excerpt->sched, batch, index);
	put_taken(excerpt, bare_event(event), &before);
}

void
excerpt_take_events(struct excerpt *excerpt, const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		take_event(excerpt, batch, i);
	sched_flush(excerpt->sched);
}
