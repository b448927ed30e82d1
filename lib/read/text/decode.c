#include "lib/read/text/decode.h"

#include "lib/read/text/payload.h"
#include "lib/read/text/remarks.h"
#include "lib/read/text/sideband.h"

/* A line of these kinds that lacks a field is damage. */
#define KINDS_STRICT (KINDS_SCHEDULER & ~(KIND(EVENT_SUSPEND) | KIND(EVENT_CPU_OFFLINE)))

__attribute__((always_inline)) static inline name_id
intern(struct batch *batch, struct token name)
{
	uint8_t room[2 * SCAN_WIDTH];

	if (G_UNLIKELY(name.length > SCAN_WIDTH)) {
		name = payload_name(name, room);
		return batch_name(batch, name.at, name.length);
	}
	return batch_name_with_slack(batch, name.at, name.length);
}

/* Reads flags such as "SPIN|MUTEX". The names are in the order of enum lock_flags. */
static uint64_t
lock_flags(struct token text)
{
	static const char *const names[] = { "SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX" };
	uint64_t flags = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		flags |= (uint64_t)(token_find(text, names[i]) != NULL) << i;
	return flags;
}

/* Reads the words that are printed for a boolean. */
static bool
find_truth(struct token text, uint64_t *number)
{
	*number = token_is(text, "begin") || token_is(text, "online") || token_is(text, "Success");
	return *number || token_is(text, "end") || token_is(text, "offline") ||
	       token_is(text, "Failed");
}

/* A function is "tick_sched_timer", perhaps with "/0x0", "+0x0/0x90" or " [kvm]", or an address. */
G_GNUC_NO_INLINE static name_id
function_name(struct token text, uint64_t *address, struct batch *batch)
{
	const char *const end = MIN(word_end(text.at, '+'), word_end(text.at, '/'));
	const char *at = text.at;

	if (take_hex(&at, address) && at == end && (is_digit(*text.at) || end - text.at >= 8))
		return 0;
	*address = 0;
	return batch_name(batch, text.at, (size_t)(end - text.at));
}

/* Finds the number in a value that is not plain. Words may follow it in a line that was split. */
G_GNUC_NO_INLINE static bool
find_number(const struct event *event, enum field_role role, struct token text, uint64_t *number)
{
	uint64_t longs[MAX_FRAMES];
	const char *at = text.at;

	if (role == ROLE_ADDRESS && payload_longs(text, SYSCALL_ARGUMENTS, longs)) {
		*number = longs[0];
		return true;
	}
	if (role == ROLE_ADDRESS) {
		/* It may be "<INVALID-SIZE>", under the `fields` option, or the name of a flag. */
		if (!take_hex(&at, number) || g_ascii_isalpha(*at) || *at == '_')
			*number = TASK_NONE;
		return true;
	}
	if (event->kind == EVENT_LOCK_BEGIN) {
		*number = lock_flags(text);
		return true;
	}
	return (take_signed(&at, number) && (*at == ' ' || *at == '\n')) ||
	       (role >= ROLE_SUCCESS && find_truth(text, number));
}

static inline enum prev_state
prev_state_from_value(const struct dialect *dialect, const struct value *state)
{
	const char first = *state->text.at;

	/* Nearly every state is one of these. */
	if (first == 'R' || (first == 'S' && state->text.length == 1))
		return first == 'R' ? PREV_PREEMPTED : PREV_SLEEPING;
	if (is_digit(first)) {
		const struct value number = value_as_number(*state);

		return number.sort == VALUE_DECIMAL || number.sort == VALUE_HEX
			       ? prev_state_from_number(&dialect->states, number.number)
			       : PREV_VOLUNTARY;
	}

	const char letter = dialect_state_letter(dialect, first);

	return prev_state_from_letters(state->text.length == 1 ? &letter : state->text.at,
				       state->text.length);
}

static inline bool
set_role(const struct dialect *dialect, enum field_role role, const struct value *value,
	 struct batch *batch, struct event *event)
{
	if (role == ROLE_OTHER_NAME && G_UNLIKELY(event->kind == EVENT_BLOCKED_REASON)) {
		event->blocked.caller = function_name(value->text, &(uint64_t){ 0 }, batch);
	} else if (role >= NUMBER_ROLES) {
		binding_set_name(event, role, intern(batch, value->text));
	} else if (role == ROLE_STATE) {
		event->sw.prev_state = (uint8_t)prev_state_from_value(dialect, value);
	} else if (G_LIKELY(value->sort == VALUE_DECIMAL || value->sort == VALUE_HEX)) {
		binding_set_number(event, role, (int64_t)value->number, NULL);
	} else if (event->kind == EVENT_TIMER_ENTRY) {
		event->irq.name = function_name(value->text, &event->irq.function, batch);
	} else {
		uint64_t number;

		if (!find_number(event, role, value->text, &number))
			return false;
		binding_set_number(event, role, (int64_t)number, NULL);
	}
	return true;
}

/* `roles` is a constant, so that no test is left for the others. */
static inline bool
set_roles(const struct dialect *dialect, const struct event_binding *binding, unsigned roles,
	  const struct body *body, struct batch *batch, struct event *event)
{
#pragma GCC unroll 24
	for (unsigned role = 0; role <= ROLE_OTHER_NAME; role++)
		if (roles >> role & 1 && binding->fields[role] != NO_FIELD &&
		    !set_role(dialect, (enum field_role)role, &body->values[binding->fields[role]],
			      batch, event))
			return false;
	return true;
}

/* Returns 0 for a field that is missing or is no number, such as "(____ptrval____)". */
static uint64_t
timer_number(const struct event_binding *binding, enum field_role role, const struct body *body)
{
	if (binding->fields[role] == NO_FIELD)
		return 0;

	const struct value *value = &body->values[binding->fields[role]];
	const char *at = value->text.at;
	uint64_t number;

	/* A pointer is in hex, even if it has no 0x and none of its digits is a letter. */
	if (role == ROLE_HRTIMER)
		return take_hex(&at, &number) ? number : 0;
	return value->sort == VALUE_DECIMAL || value->sort == VALUE_HEX ? value->number : 0;
}

G_GNUC_NO_INLINE static bool
apply_timer(const struct dialect *dialect, const struct event_binding *binding,
	    const struct body *body, struct batch *batch, struct event *event)
{
	const bool whole = set_roles(dialect, binding, ROLE(ADDRESS), body, batch, event);

	binding_set_timer(event, timer_number(binding, ROLE_HRTIMER, body),
			  timer_number(binding, ROLE_TIMER_TIME, body),
			  timer_number(binding, ROLE_HARD_EXPIRY, body));
	return whole;
}

static inline bool
apply(const struct dialect *dialect, const struct event_binding *binding, const struct body *body,
      struct batch *batch, struct event *event)
{
	enum {
		THREAD = ROLE(OTHER) | ROLE(OTHER_NAME),
		SWITCH = THREAD | ROLE(TASK) | ROLE(TASK_NAME) | ROLE(STATE) | ROLE(TASK_PRIO) |
			 ROLE(OTHER_PRIO),
		READYING = THREAD | ROLE(TARGET_CPU) | ROLE(ORIG_CPU) | ROLE(SUCCESS) |
			   ROLE(OTHER_PRIO),
		NUMBERS = ROLE(NUMBER) | ROLE(ADDRESS) | ROLE(RESULT),
	};

	event->kind = (uint8_t)binding->kind;
	binding_start(binding, event);
	if (!(binding->roles & ~(unsigned)NUMBERS))
		return set_roles(dialect, binding, NUMBERS, body, batch, event);
	if (!(binding->roles & ~(unsigned)SWITCH))
		return set_roles(dialect, binding, SWITCH, body, batch, event);
	if (!(binding->roles & ~(unsigned)READYING))
		return set_roles(dialect, binding, READYING, body, batch, event);
	if (binding_has_timer(binding))
		return apply_timer(dialect, binding, body, batch, event);
	return set_roles(dialect, binding, ~0U, body, batch, event);
}

/*
 * A kernel may add fields of its own to the scheduler's events. One that has fewer than usual has
 * lost some, and a time among them means that two lines ran together.
 */
static bool
is_whole(const struct text_type *type, const struct body *body, struct token text, bool cut)
{
	/* Under the `fields` option, a number that is whole ends in a bracket. */
	cut &= !(token_ends(text, ")") && token_find(text, "=0x"));
	if (!(KIND(type->kind) & KINDS_STRICT))
		return !cut || body->form || !type->form_count;
	return !cut && (!type->form_count || body->count >= type->forms[0].count) &&
	       !holds_timestamp(text);
}

G_GNUC_NO_INLINE static bool
decode_odd_body(struct text_type *type, const struct body *body, struct token text, bool cut,
		struct batch *batch, struct event *event)
{
	const struct event_binding binding =
		body->form ? body->form->binding : type_split_binding(type, body);

	if (!(body->form && !body->rest.length) && !is_whole(type, body, text, cut))
		return false;
	if (binding.kind == EVENT_OTHER && KIND(type->kind) & KINDS_STRICT)
		return false;
	if (binding.kind == EVENT_SWITCH && binding.fields[ROLE_STATE] == NO_FIELD)
		return false;
	return apply(type->dialect, &binding, body, batch, event);
}

static inline bool
decode_body(struct text_type *type, struct token text, bool cut, struct batch *batch,
	    struct event *event)
{
	struct body body;

	type_read_body(type, text, &body);
	if (G_LIKELY(body.form && !body.rest.length))
		return apply(type->dialect, &body.form->binding, &body, batch, event);
	return decode_odd_body(type, &body, text, cut, batch, event);
}

/* NuttX starts these lines with the thread that will run next, and not the one they happen in. */
static void
correct_nuttx_task(struct event *event)
{
	const bool wakes = event->kind == EVENT_WAKING || event->kind == EVENT_WAKEUP;

	if (event->kind == EVENT_IRQ_EXIT ||
	    (wakes && event->wakeup.waker == event->wakeup.wakee)) {
		event->task = TASK_NONE;
		event->task_name = 0;
	}
	/* Its priorities run the other way, and it has no classes. */
	if (event->kind == EVENT_SWITCH)
		event->sw.prev_prio = event->sw.next_prio = PRIORITY_UNKNOWN;
	if (wakes)
		event->wakeup.prio = PRIORITY_UNKNOWN;
	if (event->kind == EVENT_WAKING)
		event->flags |= EVENT_IN_HARDIRQ;
}

/* A switch with no CPU stands only for prev, so this adds a switch-in for next. */
static void
add_switch_in(struct batch *batch)
{
	const struct event whole = batch->events[batch->count - 1];
	struct event *switch_in = batch_add(batch, NULL, EVENT_SWITCH_IN, whole.time, CPU_NONE);

	switch_in->task = whole.sw.next;
	switch_in->task_name = whole.sw.next_comm;
}

/* What is left of an event's name may pass for a function's, or for an event with no body. */
static inline bool
has_broken_name(const struct columns *columns, bool cut)
{
	if (G_UNLIKELY(columns->naming == NAMING_NONE))
		return cut || holds_scheduler_field(columns->body);
	return cut && (columns->naming == NAMING_FUNCTION || !columns->body.length);
}

__attribute__((flatten)) bool
decode_event(struct text_type *type, const struct columns *columns, bool cut, struct batch *batch)
{
	if (has_broken_name(columns, cut))
		return false;

	struct event *event =
		batch_add(batch, &type->type, type->kind, columns->time, columns->cpu);
	bool whole = true;

	event->task = columns->task;
	event->pid = columns->pid;
	event->flags = columns->flags;
	event_set_payload(event, (const uint8_t *)columns->body.at, columns->body.length);
	if (type->kind != EVENT_SWITCH && columns->task != TASK_IDLE)
		event->task_name = intern(batch, columns_thread_name(columns));
	if (G_UNLIKELY(type->naming == NAMING_RECORD))
		return sideband_decode(type, columns->body, batch);
	if (type->kind != EVENT_OTHER && type->kind != EVENT_STACK && type->kind != EVENT_MARK)
		whole = decode_body(type, columns->body, cut, batch, event);
	batch->count -= !whole;
	if (G_UNLIKELY(type->dialect->by_nuttx))
		correct_nuttx_task(event);
	/* Old trace-cmd names the thread that leaves only in the first column. */
	if (G_UNLIKELY(!event->task_name) && event->kind == EVENT_SWITCH &&
	    event->task == columns->task && event->task != TASK_IDLE)
		event->task_name = intern(batch, columns_thread_name(columns));
	if (G_UNLIKELY(event->cpu == CPU_NONE) && whole && event->kind == EVENT_SWITCH &&
	    type->dialect->sees_every_thread)
		add_switch_in(batch);
	return whole;
}
