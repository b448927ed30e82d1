#include "lib/read/ctf/zephyr.h"

#include <string.h>

struct zephyr_thread {
	bool is_pending, is_idle;
	bool is_unexplained; /* it was switched out, and no event has yet shown why */
	uint64_t switch_offset;
};

enum zephyr_event
zephyr_event_named(const char *name)
{
	static const struct {
		const char *name;
		enum zephyr_event what;
	} events[] = {
		{ "thread_switched_out", ZEPHYR_SWITCHED_OUT },
		{ "thread_switched_in", ZEPHYR_SWITCHED_IN },
		{ "thread_ready", ZEPHYR_READY },
		{ "thread_sched_ready", ZEPHYR_READY },
		{ "thread_pending", ZEPHYR_PEND },
		{ "thread_sched_pend", ZEPHYR_PEND },
		{ "thread_create", ZEPHYR_CREATE },
		{ "thread_abort", ZEPHYR_ABORT },
		{ "thread_sched_abort", ZEPHYR_ABORT },
		{ "thread_name_set", ZEPHYR_NAME_SET },
		{ "isr_enter", ZEPHYR_ISR_ENTER },
		{ "isr_exit", ZEPHYR_ISR_EXIT },
		{ "isr_exit_to_scheduler", ZEPHYR_ISR_EXIT },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		if (strcmp(events[i].name, name) == 0)
			return events[i].what;
	return ZEPHYR_NONE;
}

/* Returns the CPU in an idle thread's name, "idle" or "idle N", or -1 for any other name. */
static int
idle_cpu_of(const char *name)
{
	guint64 cpu = 0;

	if (!name || !g_str_has_prefix(name, "idle"))
		return -1;
	name += strlen("idle");
	if (*name &&
	    (*name != ' ' || !g_ascii_string_to_unsigned(name + 1, 10, 0, MAX_CPUS, &cpu, NULL)))
		return -1;
	return (int)cpu;
}

static void
infer_prev_state(struct zephyr_thread *thread, enum prev_state prev_state,
		 struct zephyr_inference *inference)
{
	if (thread->is_unexplained) {
		inference->prev_state = prev_state;
		inference->switch_offset = thread->switch_offset;
	}
	thread->is_unexplained = false;
}

static void
decode_switch(struct zephyr_thread *thread, bool is_in, struct event *event)
{
	/* EVENT_SWITCH_OUT would say that only chosen threads were recorded. */
	event->kind = is_in ? EVENT_SWITCH_IN : EVENT_SWITCH;
	event->sw.prev = event->thread.task;
	event->sw.prev_comm = event->thread.comm;
	event->sw.next = TASK_NONE;
	event->sw.next_comm = 0;
	event->sw.prev_state = thread->is_pending ? PREV_SLEEPING : PREV_UNKNOWN;
	thread->is_unexplained = !is_in && !thread->is_pending && !thread->is_idle;
	thread->is_pending = false;
}

/*
 * Not every way to sleep has an event, but each ends in a ready event. So a thread that comes back
 * without one was preempted, if the kernel writes those at all.
 */
static void
decode_thread_event(struct zephyr *zephyr, enum zephyr_event what, struct event *event,
		    uint64_t offset, struct zephyr_inference *inference)
{
	const task_id id = event->thread.task;
	struct zephyr_thread *thread = idmap_ensure(&zephyr->threads, id, sizeof(*thread));
	const int idle_cpu = idle_cpu_of(name_text(event->thread.comm));

	if (g_strcmp0(name_text(event->thread.comm), "unknown") == 0)
		event->thread.comm = 0;
	if (!thread->is_idle && idle_cpu >= 0) {
		thread->is_idle = true;
		inference->idle_thread = id;
	}
	if (what == ZEPHYR_SWITCHED_OUT) {
		decode_switch(thread, false, event);
		thread->switch_offset = offset;
	} else if (what == ZEPHYR_SWITCHED_IN) {
		infer_prev_state(thread, zephyr->has_ready_events ? PREV_PREEMPTED : PREV_UNKNOWN,
				 inference);
		decode_switch(thread, true, event);
		zephyr->is_smp |= idle_cpu > 0;
	} else if (what == ZEPHYR_READY) {
		infer_prev_state(thread, PREV_SLEEPING, inference);
		zephyr->has_ready_events = true;
		thread->is_pending = false;
		event->kind = EVENT_WAKEUP;
	} else if (what == ZEPHYR_PEND) {
		thread->is_pending = true;
	} else if (what == ZEPHYR_NAME_SET) {
		event->kind = EVENT_NAME;
	} else {
		/* The address may be used again, for another thread. */
		thread->is_unexplained = thread->is_pending = false;
		event->kind = what == ZEPHYR_CREATE ? EVENT_FORK : EVENT_GONE;
	}
}

struct zephyr_inference
zephyr_decode(struct zephyr *zephyr, enum zephyr_event what, struct event *event, uint64_t offset)
{
	struct zephyr_inference inference = { .idle_thread = TASK_NONE };

	if (what == ZEPHYR_ISR_ENTER || what == ZEPHYR_ISR_EXIT) {
		event->kind = what == ZEPHYR_ISR_ENTER ? EVENT_IRQ_ENTRY : EVENT_IRQ_EXIT;
		event->irq.name = name_intern("isr", strlen("isr"));
	} else if (event->thread.task != TASK_NONE) {
		decode_thread_event(zephyr, what, event, offset, &inference);
	}
	return inference;
}
