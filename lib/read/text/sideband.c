#include "lib/read/text/sideband.h"

static const struct value *
field(const struct body *body, const char *name)
{
	size_t i = 0;

	while (strcmp(body->names[i], name) != 0)
		i++;
	return &body->values[i];
}

static task_id
task_in(const struct body *body, const char *name)
{
	const uint64_t id = field(body, name)->number;

	return id > INT32_MAX ? TASK_NONE : id;
}

static int32_t
process_in(const struct body *body, const char *name)
{
	const task_id id = task_in(body, name);

	return id == TASK_NONE || id == TASK_IDLE ? PID_NONE : (int32_t)id;
}

/* If sched_switch was recorded too, the switch counts there, since that has prev_state. */
static bool
decode_switch(const struct dialect *dialect, const struct body *body, bool cpu_wide,
	      struct event *event)
{
	const struct token direction = field(body, "direction")->text;

	if (token_is(direction, "IN")) {
		if (!cpu_wide || !dialect->has_switch_tracepoint)
			event->kind = EVENT_SWITCH_IN;
		return true;
	}
	if (!dialect->has_switch_tracepoint) {
		event->kind = cpu_wide ? EVENT_SWITCH : EVENT_SWITCH_OUT;
		event->sw.next = cpu_wide ? task_in(body, "other_tid") : TASK_NONE;
		event->sw.prev_state = field(body, "reason")->text.length ? PREV_PREEMPTED
				       : dialect->marks_preemption	  ? PREV_VOLUNTARY
									  : PREV_UNKNOWN;
	}
	return token_is(direction, "OUT");
}

static void
decode_comm(const struct dialect *dialect, const struct body *body, struct batch *batch,
	    struct event *event)
{
	const struct token name = field(body, "comm")->text;

	event->thread.task = task_in(body, "tid");
	event->thread.comm = batch_name(batch, name.at, name.length);
	if (token_is(field(body, "cause")->text, "exec") && event->time) {
		event->kind = EVENT_EXEC;
		event->task = event->thread.task;
		event->flags |= dialect->own_threads_only ? EVENT_OWN_THREADS_ONLY : 0;
	} else {
		event->kind = EVENT_NAME;
		event->thread.tgid = process_in(body, "pid");
	}
}

static void
decode_fork(const struct body *body, struct event *event)
{
	event->kind = event->time ? EVENT_FORK : EVENT_NAME;
	event->fork.parent = task_in(body, "ptid");
	event->fork.parent_tgid = process_in(body, "ppid");
	event->fork.child = task_in(body, "tid");
	event->fork.child_tgid = process_in(body, "pid");
}

static void
decode_exit(const struct dialect *dialect, const struct body *body, struct event *event)
{
	/* The thread's last switch record has no tid, so only a CPU could tell whose it is. */
	const bool ends_slice = dialect->own_threads_only ||
				(event->cpu == CPU_NONE && !dialect->has_switch_tracepoint);

	/* Without sched_switch, nothing else says that the thread's next switch is its last. */
	event->kind = ends_slice || dialect->has_switch_tracepoint ? EVENT_EXIT : EVENT_GONE;
	event->flags |= ends_slice ? EVENT_OWN_THREADS_ONLY : 0;
	event->thread.task = task_in(body, "tid");
}

static void
decode_untyped(const struct text_type *type, const struct body *body, struct batch *batch,
	       struct event *event)
{
	event->type = NULL;
	if (g_str_has_suffix(type->type.name, "COMM")) {
		decode_comm(type->dialect, body, batch, event);
	} else if (g_str_has_suffix(type->type.name, "FORK")) {
		decode_fork(body, event);
	} else if (g_str_has_suffix(type->type.name, "EXIT")) {
		decode_exit(type->dialect, body, event);
	} else {
		event->kind = EVENT_LOST;
		event->lost.count = field(body, "lost")->number;
	}
	/* perf makes these up for the threads that were there before it. */
	if (!event->time)
		event->flags |= EVENT_TIMELESS;
}

bool
sideband_decode(const struct text_type *type, struct token text, struct batch *batch)
{
	struct event *event = &batch->events[batch->count - 1];
	struct body body;
	bool whole = body_match(&body, text, type->forms, type->form_count);

	if (whole && g_str_has_prefix(type->type.name, "PERF_RECORD_SWITCH"))
		whole = decode_switch(type->dialect, &body,
				      g_str_has_suffix(type->type.name, "WIDE"), event);
	else if (whole)
		decode_untyped(type, &body, batch, event);
	batch->count -= !whole;
	return whole || !type->form_count;
}

void
sideband_keep_to_own_threads(struct idmap *own, struct batch *batch)
{
	for (struct event *event = batch->events; event < batch->events + batch->count; event++) {
		idmap_set(own, event->task, own);
		if (event->kind == EVENT_FORK || event->flags & EVENT_NEW_THREAD)
			idmap_set(own, event->other, own);
		if (KINDS_READYING & KIND(event->kind) && !idmap_get(own, event->other))
			event->kind = EVENT_OTHER;
		if (event->kind == EVENT_SWITCH)
			event->kind = EVENT_SWITCH_OUT;
	}
}
