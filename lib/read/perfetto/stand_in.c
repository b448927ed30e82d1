#include "lib/read/perfetto/stand_in.h"

#include "lib/read/perfetto/types.h"

/* The thread that comes is the one that the event happens in. */
static void
move_into_next(struct event *event, enum event_kind kind)
{
	event->kind = (uint8_t)kind;
	event->task = event->sw.next;
	event->task_name = event->sw.next_comm;
}

void
stand_in_restore(struct event *event)
{
	const struct cursor fields = cursor_over(event->payload, event_size(event), false);
	const uint64_t stand_in = wire_find(fields, SWITCH_PREV_STATE).value >> STAND_IN_SHIFT;

	if (stand_in & STAND_IN_VOLUNTARY)
		event->sw.prev_state = PREV_VOLUNTARY;
	else if (stand_in & STAND_IN_UNKNOWN_STATE)
		event->sw.prev_state = PREV_UNKNOWN;
	else if (stand_in)
		event->sw.prev_state = (uint8_t)prev_state_from_number(
			((const struct ftrace_type *)event->type)->states,
			wire_find(fields, SWITCH_PREV_STATE).value & UINT16_MAX);

	switch (stand_in & STAND_IN_EVENT) {
	case STAND_IN_SWITCH_OUT:
		event->kind = EVENT_SWITCH_OUT;
		break;
	case STAND_IN_SWITCH_IN:
		move_into_next(event, EVENT_SWITCH_IN);
		break;
	case STAND_IN_EXEC:
		move_into_next(event, EVENT_EXEC);
		event->flags |= EVENT_OWN_THREADS_ONLY;
		break;
	case STAND_IN_EXIT:
		event->kind = EVENT_EXIT;
		event->thread.task = event->task;
		event->thread.comm = event->task_name;
		event->flags |= EVENT_OWN_THREADS_ONLY;
		break;
	case STAND_IN_ASSUMED:
		event->kind = EVENT_OTHER;
		break;
	default:
		break;
	}
}
