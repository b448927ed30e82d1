#include "lib/read/perfetto/task_states.h"

#include "lib/trace/fields.h"

#define MAX_SIMULTANEOUS 256

enum {
	STATE_EVENT_CPU = VARINT(1),
	STATE_EVENT_COMM = BYTES(2),
	STATE_EVENT_TID = VARINT(3),
	STATE_EVENT_STATE = VARINT(4),
	STATE_EVENT_PRIO = VARINT(5),
	RENAME_TID = VARINT(1),
	RENAME_COMM = BYTES(2),
};

/* Perfetto's TaskStateEnum, and then the other things that a task_event can be. */
enum task_state {
	TASK_UNKNOWN,
	TASK_CREATED,
	TASK_RUNNABLE,
	TASK_RUNNING,
	TASK_INTERRUPTIBLE_SLEEP,
	TASK_UNINTERRUPTIBLE_SLEEP,
	TASK_STOPPED,
	TASK_DEAD,
	TASK_DESTROYED,
	ITEM_RENAME,
	ITEM_LOSS,
};

static const struct {
	const char *name;
	enum prev_state prev_state;
} task_states[] = {
	[TASK_UNKNOWN] = { "UNKNOWN", PREV_UNKNOWN },
	[TASK_CREATED] = { "CREATED", PREV_UNKNOWN },
	[TASK_RUNNABLE] = { "RUNNABLE", PREV_PREEMPTED },
	[TASK_RUNNING] = { "RUNNING", PREV_UNKNOWN },
	[TASK_INTERRUPTIBLE_SLEEP] = { "INTERRUPTIBLE_SLEEP", PREV_SLEEPING },
	[TASK_UNINTERRUPTIBLE_SLEEP] = { "UNINTERRUPTIBLE_SLEEP", PREV_BLOCKED },
	[TASK_STOPPED] = { "STOPPED", PREV_STOPPED },
	[TASK_DEAD] = { "DEAD", PREV_DEAD },
	[TASK_DESTROYED] = { "DESTROYED", PREV_DEAD },
};

/* A generic kernel event as it is sorted, and as it is kept for a payload. */
struct task_event {
	uint64_t tid; /* of a loss, the count */
	name_id comm;
	int32_t prio;
	uint16_t cpu;
	uint8_t state; /* enum task_state */
	bool has_prio;
};

struct timed_task_event {
	ticks time;
	struct task_event item;
};

struct task {
	task_id tid;
	enum task_state state;
	uint16_t cpu; /* only while it is TASK_RUNNING */
};

static void
add_task_event(struct task_states *states, ticks time, const struct task_event *item)
{
	if (!states->sort)
		states->sort = extsort_new(sizeof(struct timed_task_event), NULL);
	extsort_add(states->sort, &(struct timed_task_event){ time, *item },
		    sizeof(struct timed_task_event));
}

bool
task_states_add(struct task_states *states, const struct packet *packet, struct cursor message)
{
	const bool renames = packet->key == PACKET_TASK_RENAME;
	struct task_event item = { .state = renames ? ITEM_RENAME : TASK_UNKNOWN };

	for (struct wire_field field; wire_next(&message, &field);) {
		if (field.key == (renames ? RENAME_TID : STATE_EVENT_TID))
			item.tid = field.value;
		else if (field.key == (renames ? RENAME_COMM : STATE_EVENT_COMM))
			item.comm = field.value ? name_intern(field.bytes, field.value) : 0;
		else if (field.key == STATE_EVENT_CPU)
			item.cpu = field.value < MAX_CPUS ? (uint16_t)field.value : CPU_NONE;
		else if (field.key == STATE_EVENT_PRIO)
			item.prio = (int32_t)field.value;
		else if (field.key == STATE_EVENT_STATE && !renames &&
			 field.value <= TASK_DESTROYED)
			item.state = (uint8_t)field.value;
		item.has_prio |= field.key == STATE_EVENT_PRIO;
	}
	if (message.overrun || packet->time > INT64_MAX || item.tid > INT64_MAX)
		return false;
	states->has_idle |= item.tid == TASK_IDLE && item.state == TASK_RUNNING;
	add_task_event(states, packet->time, &item);
	return true;
}

void
task_states_add_loss(struct task_states *states, ticks time, uint64_t count)
{
	const struct task_event item = { .tid = count, .state = ITEM_LOSS };

	add_task_event(states, MIN(time, INT64_MAX), &item);
}

static void
list_fields(const struct event *event, struct field_list *list)
{
	struct task_event item;

	memcpy(&item, event->payload, sizeof(item));
	field_string(list, "comm", name_text(item.comm));
	field_unsigned(list, "tid", item.tid);
	if (item.state == ITEM_RENAME)
		return;
	field_string(list, "state", task_states[item.state].name);
	field_signed(list, "prio", item.prio);
}

static const struct event_ops task_state_ops = { .fields = list_fields };

void
task_states_seal(struct task_states *states, struct trace_info *info)
{
	if (!states->sort)
		return;
	states->state_type = event_type_new(info, "generic_kernel", "task_state", &task_state_ops);
	states->rename_type =
		event_type_new(info, "generic_kernel", "task_rename", &task_state_ops);
}

static void
forget_threads(struct task_states *states)
{
	idmap_clear(&states->threads, g_free);
	idmap_clear(&states->running, NULL);
}

void
task_states_clear(struct task_states *states)
{
	forget_threads(states);
	g_clear_pointer(&states->sort, extsort_free);
}

static void
look_ahead(struct task_states *states)
{
	const struct timed_task_event *next = states->sort ? extsort_peek(states->sort) : NULL;

	states->next_time = next ? next->time : TICKS_MAX;
}

void
task_states_rewind(struct task_states *states)
{
	forget_threads(states);
	if (states->sort)
		extsort_rewind(states->sort);
	look_ahead(states);
}

/* Thread 0 is each CPU's idle thread, so it may run on several at once. */
static struct task *
task_of(struct task_states *states, const struct task_event *item)
{
	const uint64_t key = item->tid ? item->tid : ~(uint64_t)item->cpu;
	struct task *task = idmap_ensure(&states->threads, key, sizeof(*task));

	task->tid = item->tid;
	return task;
}

/* A switch names its thread in other members than the rest of the events do. */
static void
make_switch(struct event *event, enum event_kind kind)
{
	event->kind = (uint8_t)kind;
	event->sw.prev = event->thread.task;
	event->sw.prev_comm = event->thread.comm;
	event->sw.next = TASK_NONE;
	event->sw.next_comm = 0;
}

/* The model takes an EVENT_SWITCH to mean that idle time is recorded too. */
static enum event_kind
switch_out_kind(const struct task_states *states)
{
	return states->has_idle ? EVENT_SWITCH : EVENT_SWITCH_OUT;
}

/* The thread that had the CPU may give its new state only afterwards, at the same time. */
static void
end_previous_slice(struct task_states *states, const struct task_event *running,
		   const struct task_event *end, ticks time, struct batch *batch)
{
	struct task *prev = idmap_get(&states->running, running->cpu);
	const struct task_event *later = running + 1;

	if (!prev || prev->tid == running->tid || prev->state != TASK_RUNNING ||
	    prev->cpu != running->cpu)
		return;
	while (later < end && (later->tid != prev->tid || later->state >= ITEM_RENAME))
		later++;
	prev->state = later < end && later->state != TASK_RUNNING ? later->state : TASK_UNKNOWN;

	struct event *event = batch_add(batch, NULL, switch_out_kind(states), time, running->cpu);

	event->sw.prev = prev->tid;
	event->sw.prev_state = (uint8_t)task_states[prev->state].prev_state;
}

static void
decode_running(struct task_states *states, struct task *task, struct event *event)
{
	task->cpu = event->cpu;
	if (event->cpu != CPU_NONE)
		idmap_set(&states->running, event->cpu, task);
	make_switch(event, EVENT_SWITCH_IN);
}

static void
decode_not_running(const struct task_states *states, const struct task *task, enum task_state state,
		   struct event *event)
{
	const enum prev_state prev_state = task_states[state].prev_state;

	if (state == task->state && state != TASK_UNKNOWN)
		return;
	if (state == TASK_CREATED) {
		event->kind = EVENT_FORK;
	} else if (task->state == TASK_RUNNING ||
		   (task->state == TASK_RUNNABLE && prev_state != PREV_DEAD)) {
		/* A thread that stops waiting without running leaves no CPU. */
		make_switch(event, switch_out_kind(states));
		event->cpu = task->state == TASK_RUNNING ? task->cpu : CPU_NONE;
		event->sw.prev_state = (uint8_t)prev_state;
	} else if (state == TASK_RUNNABLE) {
		event->kind = EVENT_WAKEUP;
		event->flags = task->state == TASK_CREATED ? EVENT_NEW_THREAD : 0;
	} else if (prev_state == PREV_DEAD) {
		event->kind = EVENT_GONE;
	} else {
		event->kind = EVENT_STATEDUMP;
		event->sw.prev_state = (uint8_t)prev_state;
	}
}

static void
set_priority(const struct task_event *item, struct event *event)
{
	const priority prio = item->has_prio ? priority_of_number(item->prio) : PRIORITY_UNKNOWN;

	if (event->kind == EVENT_WAKEUP)
		event->wakeup.prio = prio;
	else if (event->kind == EVENT_SWITCH_IN)
		event->sw.next_prio = prio;
	else if (event->kind == EVENT_SWITCH || event->kind == EVENT_SWITCH_OUT)
		event->sw.prev_prio = prio;
}

/* Adds one event. Those from `item` up to `end` have the same time. */
static void
add_event(struct task_states *states, const struct task_event *item, const struct task_event *end,
	  ticks time, struct batch *batch)
{
	if (item->state == ITEM_LOSS) {
		batch_add(batch, NULL, EVENT_LOST, time, CPU_NONE)->lost.count = item->tid;
		return;
	}

	if (item->state == TASK_RUNNING)
		end_previous_slice(states, item, end, time, batch);

	/* The CPU that an event names has a meaning only if the thread is running. */
	struct event *event = batch_add(batch, &states->state_type, EVENT_OTHER, time,
					item->state == TASK_RUNNING ? item->cpu : CPU_NONE);

	event->thread.task = item->tid;
	event->thread.comm = item->comm;
	if (item->state == ITEM_RENAME) {
		event->type = &states->rename_type;
		event->kind = EVENT_NAME;
	} else if (time >= states->whole_from) {
		struct task *task = task_of(states, item);

		if (item->state == TASK_RUNNING)
			decode_running(states, task, event);
		else
			decode_not_running(states, task, item->state, event);
		set_priority(item, event);
		task->state = item->state;
	}
	batch_keep(batch, event, item, sizeof(*item));
}

void
task_states_next(struct task_states *states, struct batch *batch)
{
	const ticks time = states->next_time;
	struct task_event items[MAX_SIMULTANEOUS], *end = items;
	g_autoptr(GError) fault = NULL;

	for (; states->next_time == time && end < items + MAX_SIMULTANEOUS; look_ahead(states)) {
		*end++ = ((const struct timed_task_event *)extsort_peek(states->sort))->item;
		extsort_advance(states->sort);
	}
	if (!extsort_check(states->sort, &fault)) {
		batch_damage(batch, "%s", fault->message);
		states->next_time = TICKS_MAX;
		return;
	}
	for (const struct task_event *item = items; item < end; item++)
		add_event(states, item, end, time, batch);
}
