/*
 * The events outside an excerpt's window that begin or end something inside it: armed timers,
 * interrupts, system calls and contention for a lock. The settings that are in force at its start
 * are kept here too.
 */
#include "lib/export/excerpt/parts.h"
#include "lib/trace/batch.h"

/* Past this many, the older half are forgotten. */
#define MAX_TIMERS 65536

/* One run of a timer's callback. Its CPU and the threads that it woke count references to it. */
struct callback {
	struct past_event start, entry, exit;
};

struct thread_past {
	struct past_event contention, waking;
	struct callback *woken_by;
	name_id allowed_cpus;
};

struct outside {
	uint64_t count;
	struct idmap threads; /* a struct thread_past by index */
	struct idmap limits;  /* the last EVENT_CPU_MAX, by path */
	GHashTable *timers;   /* a struct past_event by the timer's id */
	ticks stated_time;
	struct callback *callbacks[MAX_CPUS][MAX_NESTED_INTERRUPTS];
};

struct outside *
outside_new(void)
{
	struct outside *outside = g_new0(struct outside, 1);

	outside->timers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	outside->stated_time = TICKS_MAX;
	return outside;
}

static void
thread_past_free(void *self)
{
	struct thread_past *past = self;

	g_clear_pointer(&past->woken_by, g_rc_box_release);
	g_free(past);
}

void
outside_free(struct outside *outside)
{
	idmap_clear(&outside->threads, thread_past_free);
	idmap_clear(&outside->limits, g_free);
	g_hash_table_unref(outside->timers);
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		for (size_t depth = 0; depth < MAX_NESTED_INTERRUPTS; depth++)
			g_clear_pointer(&outside->callbacks[cpu][depth], g_rc_box_release);
	g_free(outside);
}

static struct thread_past *
past_of(struct outside *outside, const struct thread *thread)
{
	return idmap_ensure(&outside->threads, thread->index, sizeof(struct thread_past));
}

struct past_event
past_event_of(const struct excerpt *excerpt, const struct event *event)
{
	struct past_event past = { bare_event(event), ++excerpt->outside->count,
				   current_thread(excerpt->sched, event) };

	past.event.time = sched_time_of(excerpt->sched, event);
	past.event.task = past.thread ? past.thread->id : TASK_NONE;
	return past;
}

void
put_outside(const struct excerpt *excerpt, struct event event)
{
	if (event.time != excerpt->outside->stated_time)
		excerpt_snapshot(excerpt, SNAP_AT, NULL, CPU_NONE, event.time, 0);
	excerpt->outside->stated_time = event.time;
	event.time = excerpt->now;
	event.flags |= EVENT_OUTSIDE;
	put(excerpt, &event);
}

/* Before the window */

static gboolean
is_older(void *id G_GNUC_UNUSED, void *timer, void *order)
{
	return ((const struct past_event *)timer)->order < *(const uint64_t *)order;
}

/* A timer that is cancelled is never taken out. */
static void
take_timer_start(const struct excerpt *excerpt, const struct event *event)
{
	struct outside *outside = excerpt->outside;
	const struct past_event start = past_event_of(excerpt, event);

	if (g_hash_table_size(outside->timers) == MAX_TIMERS)
		g_hash_table_foreach_remove(outside->timers, is_older,
					    &(uint64_t){ outside->count - MAX_TIMERS / 2 });
	g_hash_table_insert(outside->timers, GINT_TO_POINTER(event->timer.id),
			    g_memdup2(&start, sizeof(start)));
}

/* Returns the callback that the model has at this depth, or NULL. */
static struct callback *
callback_at(const struct excerpt *excerpt, uint16_t cpu, size_t depth)
{
	const struct open_interrupt *open = &excerpt->sched->cpus[cpu].interrupts[depth];
	struct callback *callback = excerpt->outside->callbacks[cpu][depth];

	return callback && !callback->exit.order && open->interrupt.kind == INTERRUPT_TIMER &&
			       open->since == callback->entry.event.time
		       ? callback
		       : NULL;
}

static void
take_timer_entry(const struct excerpt *excerpt, const struct event *event, size_t depth)
{
	struct outside *outside = excerpt->outside;
	struct callback **slot = &outside->callbacks[event->cpu][depth];
	const struct past_event *start =
		g_hash_table_lookup(outside->timers, GINT_TO_POINTER(event->timer.id));

	g_clear_pointer(slot, g_rc_box_release);
	*slot = g_rc_box_new0(struct callback);
	(*slot)->entry = past_event_of(excerpt, event);
	if (start)
		(*slot)->start = *start;
	g_hash_table_remove(outside->timers, GINT_TO_POINTER(event->timer.id));
}

static void
take_wakeup(const struct excerpt *excerpt, const struct event *event, struct callback *callback)
{
	const struct thread *wakee = callback ? sched_other_of(excerpt->sched, event) : NULL;

	if (!wakee || wakee->waker.time != sched_time_of(excerpt->sched, event))
		return;

	struct thread_past *past = past_of(excerpt->outside, wakee);

	g_clear_pointer(&past->woken_by, g_rc_box_release);
	past->woken_by = g_rc_box_acquire(callback);
	past->waking = past_event_of(excerpt, event);
}

static void
take_on_cpu(const struct excerpt *excerpt, const struct event *event)
{
	const size_t depth = excerpt->sched->cpus[event->cpu].depth;
	struct callback *callback;

	if (event->kind == EVENT_TIMER_START && timer_has_times(event))
		take_timer_start(excerpt, event);
	else if (event->kind == EVENT_TIMER_ENTRY && depth)
		take_timer_entry(excerpt, event, depth - 1);
	else if (event->kind == EVENT_TIMER_EXIT && depth < MAX_NESTED_INTERRUPTS &&
		 (callback = callback_at(excerpt, event->cpu, depth)))
		callback->exit = past_event_of(excerpt, event);
	else if ((event->kind == EVENT_WAKING || event->kind == EVENT_WAKEUP) && depth)
		take_wakeup(excerpt, event, callback_at(excerpt, event->cpu, depth - 1));
}

void
outside_take_earlier(const struct excerpt *excerpt, const struct event *event)
{
	struct outside *outside = excerpt->outside;
	const struct thread *thread;

	if (event->kind == EVENT_CPU_MAX)
		*(struct event *)idmap_ensure(&outside->limits, event->cpu_max.path,
					      sizeof(*event)) = bare_event(event);
	else if (event->kind == EVENT_AFFINITY && (thread = sched_other_of(excerpt->sched, event)))
		past_of(outside, thread)->allowed_cpus = event->affinity.cpus;
	else if (KINDS_LOCK & KIND(event->kind) && (thread = current_thread(excerpt->sched, event)))
		past_of(outside, thread)->contention = event->kind == EVENT_LOCK_BEGIN
							       ? past_event_of(excerpt, event)
							       : (struct past_event){ 0 };
	else if (event->cpu != CPU_NONE)
		take_on_cpu(excerpt, event);
}

/* The start */

/* The thread that an interrupt came on top of is left out, as it may not be kept. */
static void
list_of_interrupt(GArray *list, struct past_event past)
{
	past.event.task = TASK_NONE;
	if (past.order)
		g_array_append_val(list, past);
}

static void
list_timer_start(const struct excerpt *excerpt, GArray *list, const struct past_event *start)
{
	if (start->order && start->event.flags & IN_INTERRUPT)
		list_of_interrupt(list, *start);
	else if (start->order && is_living_and_kept(excerpt, start->thread))
		g_array_append_vals(list, start, 1);
}

static void
list_callback(const struct excerpt *excerpt, GArray *list, const struct callback *callback)
{
	list_timer_start(excerpt, list, &callback->start);
	list_of_interrupt(list, callback->entry);
	list_of_interrupt(list, callback->exit);
}

static void
list_open_interrupts(const struct excerpt *excerpt, GArray *list, uint16_t number)
{
	const struct cpu *cpu = &excerpt->sched->cpus[number];

	for (size_t depth = 0; depth < cpu->depth; depth++) {
		const struct callback *callback = callback_at(excerpt, number, depth);
		const struct open_interrupt *open = &cpu->interrupts[depth];
		struct past_event entry = {
			interrupt_event(open->interrupt, false, open->since, number), .order = 0
		};

		if (open->flagged)
			entry.event.flags = open->interrupt.kind == INTERRUPT_SOFTIRQ
						    ? EVENT_IN_SOFTIRQ
						    : EVENT_IN_HARDIRQ;
		if (callback)
			list_callback(excerpt, list, callback);
		else
			g_array_append_val(list, entry);
	}
}

/* A callback that neither ended nor is open has lost its exit, and would seem to run still. */
static bool
ends_or_is_open(const struct excerpt *excerpt, const struct callback *callback)
{
	const uint16_t cpu = callback->entry.event.cpu;
	bool is_open = false;

	for (size_t depth = 0;
	     shows_interrupts(excerpt, cpu) && depth < excerpt->sched->cpus[cpu].depth; depth++)
		is_open |= callback_at(excerpt, cpu, depth) == callback;
	return callback->exit.order || is_open;
}

static void
list_of_thread(const struct excerpt *excerpt, GArray *list, const struct thread *thread)
{
	const struct thread_past *past = idmap_get(&excerpt->outside->threads, thread->index);

	if (thread->syscall.active) {
		struct past_event entry = { event_at(NULL, EVENT_SYSCALL_ENTRY,
						     thread->syscall.since, CPU_NONE),
					    .order = 0 };

		entry.event.task = thread->id;
		entry.event.syscall.first_argument = thread->syscall.first_argument;
		entry.event.syscall.name = thread->syscall.name;
		entry.event.syscall.nr = thread->syscall.number;
		g_array_append_val(list, entry);
	}
	if (!past)
		return;
	if (past->contention.order)
		g_array_append_val(list, past->contention);
	if (past->woken_by && ends_or_is_open(excerpt, past->woken_by) &&
	    thread->status.wake != WAKE_NONE && thread->waker.time == past->waking.event.time) {
		list_callback(excerpt, list, past->woken_by);
		list_of_interrupt(list, past->waking);
	}
}

static int
compare_past(const void *left, const void *right)
{
	const struct past_event *a = left, *b = right;

	if (a->event.time != b->event.time)
		return a->event.time < b->event.time ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static GArray *
list_earlier(const struct excerpt *excerpt)
{
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct past_event));
	GHashTableIter iter;
	void *value;

	for (uint16_t cpu = 0; cpu < (uint16_t)excerpt->sched->cpu_count; cpu++)
		if (shows_interrupts(excerpt, cpu))
			list_open_interrupts(excerpt, list, cpu);
	for (size_t i = 0; i < excerpt->entry_count; i++)
		if (is_living_and_kept(excerpt, sched_thread(excerpt->sched, i)))
			list_of_thread(excerpt, list, sched_thread(excerpt->sched, i));
	for (g_hash_table_iter_init(&iter, excerpt->outside->timers);
	     g_hash_table_iter_next(&iter, NULL, &value);)
		list_timer_start(excerpt, list, value);
	open_markers_list(excerpt, list);
	g_array_sort(list, compare_past);
	return list;
}

static void
write_settings(const struct excerpt *excerpt)
{
	const struct outside *outside = excerpt->outside;

	for (size_t i = 0; i < excerpt->entry_count; i++) {
		const struct thread *thread = sched_thread(excerpt->sched, i);
		const struct thread_past *past = idmap_get(&outside->threads, i);
		struct event event = event_at(NULL, EVENT_AFFINITY, excerpt->now, CPU_NONE);

		event.affinity.task = thread->id;
		event.affinity.cpus = past ? past->allowed_cpus : 0;
		if (event.affinity.cpus && is_living_and_kept(excerpt, thread))
			put(excerpt, &event);
	}
	for (size_t i = 0; i < outside->limits.capacity; i++) {
		struct event *limit = outside->limits.slots[i].value;

		if (!limit || limit->cpu_max.quota == COUNT_UNKNOWN ||
		    !keeps_cgroup(excerpt, limit->cpu_max.path))
			continue;
		limit->time = excerpt->now;
		put(excerpt, limit);
	}
}

void
outside_write_earlier(const struct excerpt *excerpt)
{
	g_autoptr(GArray) list = list_earlier(excerpt);

	for (guint i = 0; i < list->len; i++) {
		const struct past_event *past = &g_array_index(list, struct past_event, i);

		/* A callback is listed for each thread that it woke. */
		if (!i || !past->order || past[-1].order != past->order)
			put_outside(excerpt, past->event);
	}
	write_settings(excerpt);
}

/* After the window */

void
outside_write_return(const struct excerpt *excerpt, const struct span *call)
{
	struct event event = event_at(NULL, EVENT_SYSCALL_EXIT, call->whole.end, CPU_NONE);

	event.task = call->thread->id;
	event.syscall.ret = call->detail->of.result;
	put_outside(excerpt, event);
}
