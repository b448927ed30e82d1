/*
 * Binds a Linux event to a kind, and its fields to roles, by their names as ftrace, perf or
 * LTTng spell them. A reader binds each type of event once. For each event it then calls
 * binding_start(), and binding_set_number() or binding_set_name() for each role with a field.
 *
 * Those calls may change the event's kind: EVENT_SUSPEND to EVENT_RESUME, EVENT_CPU_OFFLINE to
 * EVENT_CPU_ONLINE, and either of them or a wake-up to EVENT_OTHER. A reader may decode only the
 * kinds that a scan wants, so a scan that wants the second of a pair must ask for the first too.
 */
#pragma once

#include "lib/read/linux/task_state.h"

/* A role says what a field is used for. Most name the member of struct event that it fills. */
enum field_role {
	ROLE_TASK,
	ROLE_OTHER,
	ROLE_PID,
	ROLE_NUMBER, /* also other_pid */
	ROLE_TARGET_CPU,
	ROLE_ORIG_CPU,
	ROLE_ADDRESS,
	ROLE_RESULT,
	ROLE_CLONE_FLAGS,
	ROLE_STATE, /* a number; for letters, use prev_state_from_letters() */
	ROLE_TASK_PRIO,
	ROLE_OTHER_PRIO,
	/* These five only decide the event's kind. */
	ROLE_SUCCESS, /* 0 if nothing happened */
	ROLE_START,   /* 0 if a suspend ends, or if a CPU is on its way offline */
	ROLE_HOTPLUG_STEP,
	ROLE_HOTPLUG_STATE,
	ROLE_ERROR,
	ROLE_TASK_NAME,
	ROLE_OTHER_NAME,
	/* These three are for binding_set_timer(). */
	ROLE_HRTIMER,
	ROLE_TIMER_TIME,
	ROLE_HARD_EXPIRY,
	ROLE_MESSAGE, /* these two fill nothing, and are for the type's message() and stack() */
	ROLE_FRAMES,
	ROLE_COUNT
};

#define NUMBER_ROLES (ROLE_ERROR + 1)
#define ROLE(role) (1U << ROLE_##role)
#define TIMER_ROLES (ROLE(HRTIMER) | ROLE(TIMER_TIME) | ROLE(HARD_EXPIRY))
#define NO_FIELD (-1)

struct event_binding {
	enum event_kind kind;
	uint8_t flags;		/* enum event_flags */
	name_id call;		/* "read" for sys_enter_read, or a vector's name; else 0 */
	unsigned roles;		/* the ROLE() of each that has a field */
	int fields[ROLE_COUNT]; /* an index into the names that were bound, or NO_FIELD */
};

/*
 * Binds a type of event. `event` has no system before it, and `fields` leaves out the common ones.
 * An event that is not known, or lacks a field that it needs, is EVENT_OTHER.
 */
struct event_binding event_bind(const char *event, const char *const *fields, size_t count);

enum {
	COMMON_FLAG_HARDIRQ = 0x08,
	COMMON_FLAG_SOFTIRQ = 0x10,
	COMMON_FLAG_NMI = 0x40,
};

/* Converts ftrace's common_flags to enum event_flags. */
static inline uint8_t
event_flags_from_common_flags(unsigned flags)
{
	return (uint8_t)((flags & (COMMON_FLAG_HARDIRQ | COMMON_FLAG_NMI) ? EVENT_IN_HARDIRQ : 0) |
			 (flags & COMMON_FLAG_SOFTIRQ ? EVENT_IN_SOFTIRQ : 0));
}

/* Starts to fill in an event that already has its kind, and its task if that is known. */
static inline void
binding_start(const struct event_binding *binding, struct event *event)
{
	event->flags |= binding->flags;
	event->other_name = binding->call;
	if (binding->kind == EVENT_SWITCH)
		event->sw.prev_state = PREV_UNKNOWN;
	/* Some kernels leave out the id when it is the task's own. */
	if (binding->kind == EVENT_EXEC || binding->kind == EVENT_NAME)
		event->other = event->task;
}

/* Changes the event's kind as the value of ROLE_SUCCESS, or of a later number, calls for. */
void binding_classify(struct event *event, enum field_role role, int64_t value);
/* Makes a suspend or a resume EVENT_OTHER unless its action stops the whole machine. */
void binding_check_suspend(struct event *event);

/* Stores a numeric field. Call it in the order of the roles. Only ROLE_STATE needs `states`. */
__attribute__((always_inline)) static inline void
binding_set_number(struct event *event, enum field_role role, int64_t value,
		   const struct state_layout *states)
{
	enum {
		CLONE_SAME_PROCESS = 0x10000
	};

	if (role == ROLE_TASK)
		event->task = value < 0 ? TASK_NONE : (task_id)value;
	else if (role == ROLE_OTHER)
		event->other = value < 0 ? TASK_NONE : (task_id)value;
	else if (role == ROLE_PID)
		event->pid = (int32_t)value;
	else if (role == ROLE_NUMBER)
		event->number = (int32_t)value;
	else if (role == ROLE_TARGET_CPU)
		event->target_cpu = event_cpu_number(value);
	else if (role == ROLE_ORIG_CPU)
		event->orig_cpu = event_cpu_number(value);
	else if (role == ROLE_ADDRESS || role == ROLE_RESULT)
		event->result = value;
	else if (role == ROLE_STATE)
		event->sw.prev_state = (uint8_t)prev_state_from_number(states, (uint64_t)value);
	else if (role == ROLE_TASK_PRIO)
		event->task_prio = priority_of_number((int32_t)value);
	else if (role == ROLE_OTHER_PRIO)
		event->other_prio = priority_of_number((int32_t)value);
	else if (role == ROLE_CLONE_FLAGS && value & CLONE_SAME_PROCESS)
		event->flags |= EVENT_SAME_PROCESS;
	else if (role == ROLE_CLONE_FLAGS)
		event->fork.child_tgid = (int32_t)event->fork.child;
	else if (role != ROLE_SUCCESS || !value)
		binding_classify(event, role, value);
}

/* Stores a name, or 0 if it is not known. Call it before all the numbers or after them. */
static inline void
binding_set_name(struct event *event, enum field_role role, name_id name)
{
	*(role == ROLE_TASK_NAME ? &event->task_name : &event->other_name) = name;
	if (G_UNLIKELY(KIND(event->kind) & (KIND(EVENT_SUSPEND) | KIND(EVENT_RESUME))))
		binding_check_suspend(event);
}

/* Whether the event says which hrtimer it is about, and gives a time on that timer's clock. */
static inline bool
binding_has_timer(const struct event_binding *binding)
{
	return binding->roles & ROLE(HRTIMER) && binding->roles & ROLE(TIMER_TIME);
}

/*
 * Stores the TIMER_ROLES of such an event; one that is missing is 0. Call it last, once the
 * callback has its name, as the time takes the place of the callback's address.
 */
static inline void
binding_set_timer(struct event *event, uint64_t hrtimer, uint64_t time, uint64_t hard_expiry)
{
	if (!hrtimer || !time)
		return;
	event->timer.id = (int32_t)(hrtimer & INT32_MAX);
	event->timer.now = time;
	if (event->kind == EVENT_TIMER_START && hard_expiry > time)
		event->timer.slack = (uint32_t)MIN(hard_expiry - time, UINT32_MAX);
}
