/* Decodes an ftrace event's own message, for the model and for `show`. */
#include <inttypes.h>

#include "lib/base/put.h"
#include "lib/read/perfetto/types.h"
#include "lib/trace/fields.h"

/* These roles are in most events, so each is set by code of its own. None depends on the rest. */
#define SCHED_ROLES                                                                                \
	(ROLE(TASK) | ROLE(OTHER) | ROLE(TARGET_CPU) | ROLE(STATE) | ROLE(TASK_PRIO) |             \
	 ROLE(OTHER_PRIO))

/* The fields of a payload, plain or generic. */
struct field_iter {
	const struct ftrace_type *type;
	struct cursor rest;
	uint32_t ksym_table;
	uint64_t number;
	struct wire_field value;
};

static inline struct field_iter
fields_of(const struct event *event)
{
	struct field_iter fields = {
		.type = (const struct ftrace_type *)event->type,
		.rest = cursor_over(event->payload, event_size(event), false),
	};

	if (G_UNLIKELY(fields.type->has_pointers))
		fields.ksym_table = (uint32_t)cursor_unsigned(&fields.rest, sizeof(uint32_t));
	return fields;
}

/* Returns the value that follows a generic field's name. */
static struct wire_field
generic_value(struct cursor field)
{
	for (struct wire_field part; wire_next(&field, &part);)
		if (part.key != GENERIC_FIELD_NAME)
			return part;
	return (struct wire_field){ .key = WIRE_BYTES, .bytes = field.base };
}

static inline __attribute__((always_inline)) bool
fields_next(struct field_iter *fields, bool generic)
{
	while (wire_next(&fields->rest, &fields->value)) {
		if (!generic) {
			fields->number = fields->value.key >> 3;
			return true;
		}
		if (fields->value.key == GENERIC_FIELD) {
			fields->number++;
			fields->value = generic_value(wire_inside(&fields->value));
			return true;
		}
	}
	return false;
}

static inline enum field_role
role_of(const struct field_iter *fields)
{
	return fields->number < NAMED_FIELDS ? fields->type->roles[fields->number] : ROLE_COUNT;
}

static inline enum field_style
style_of(const struct field_iter *fields)
{
	if (fields->type->generic && fields->value.key == GENERIC_FIELD_SIGNED)
		return STYLE_SIGNED;
	if (fields->number >= NAMED_FIELDS)
		return fields->type->generic ? STYLE_UNSIGNED : STYLE_SIGNED;
	return (enum field_style)fields->type->styles[fields->number];
}

/* Tells whether the field holds an index in place of an address. */
static inline bool
is_index(const struct field_iter *fields)
{
	return (style_of(fields) == STYLE_SYMBOL || style_of(fields) == STYLE_POINTER) &&
	       !wire_has_bytes(&fields->value) && fields->value.value < MAX_KSYM_INDEX;
}

/* Returns the name of the function that the field points to, or 0. */
static inline name_id
symbol_of(const struct field_iter *fields)
{
	return style_of(fields) == STYLE_SYMBOL && is_index(fields)
		       ? ksyms_find(fields->type->ksyms, fields->ksym_table, fields->value.value)
		       : 0;
}

static inline __attribute__((always_inline)) void
decode(struct batch *batch, struct event *event, bool generic, bool has_pointers)
{
	struct field_iter fields = fields_of(event);
	int64_t numbers[NUMBER_ROLES];
	unsigned found = 0;

	binding_start(&fields.type->binding, event);
	while (fields_next(&fields, generic)) {
		const enum field_role role = role_of(&fields);
		const struct wire_field *value = &fields.value;

		/* An index is soon used for another address, so only its symbol means anything. */
		if (has_pointers && role != ROLE_COUNT && is_index(&fields)) {
			if (symbol_of(&fields))
				binding_set_name(event, ROLE_OTHER_NAME, symbol_of(&fields));
		} else if (role < NUMBER_ROLES &&
			   !(found & 1U << role)) { /* of an array, the first */
			struct cursor packed = wire_inside(value);

			numbers[role] = (int64_t)(wire_has_bytes(value) ? cursor_varint(&packed)
									: value->value);
			found |= 1U << role;
		} else if ((role == ROLE_TASK_NAME || role == ROLE_OTHER_NAME) &&
			   wire_has_bytes(value)) {
			binding_set_name(event, role,
					 batch_name_with_slack(batch, value->bytes, value->value));
		}
	}
#pragma GCC unroll 32
	for (enum field_role role = 0; role < NUMBER_ROLES; role++)
		if (found & SCHED_ROLES & 1U << role)
			binding_set_number(event, role, numbers[role], fields.type->states);
	for (found &= ~SCHED_ROLES; found; found &= found - 1) {
		const enum field_role role = (enum field_role)__builtin_ctz(found);

		binding_set_number(event, role, numbers[role], fields.type->states);
	}
	if (G_UNLIKELY(fields.rest.overrun))
		batch_damage(batch,
			     "timestamp %" PRIu64 ", CPU %u: the fields of an event are damaged",
			     event->time, event->cpu);
}

void
message_decode(struct batch *batch, struct event *event)
{
	const struct ftrace_type *type = (const struct ftrace_type *)event->type;

	if (G_UNLIKELY(type->generic || type->has_pointers))
		decode(batch, event, type->generic, true);
	else
		decode(batch, event, false, false);
}

/* Returns a text's length without the newline that ends most messages. */
static size_t
text_length(const struct wire_field *text)
{
	return text->value - (text->value && text->bytes[text->value - 1] == '\n');
}

static void
list_number(const struct field_iter *fields, struct field_list *list, const char *name,
	    enum field_style style)
{
	const uint64_t value = fields->value.value;

	if (symbol_of(fields))
		field_string(list, name, name_text(symbol_of(fields)));
	else if (style == STYLE_STATE)
		field_state(list, name, fields->type->states, value);
	else if (style == STYLE_SIGNED || style == STYLE_INT)
		field_signed(list, name, style == STYLE_INT ? (int32_t)value : (int64_t)value);
	else if (style == STYLE_UNSIGNED)
		field_unsigned(list, name, value);
	else
		field_hex(list, name, value);
}

/* Lists this field and its repeats, which may be packed. */
static void
list_array(struct field_iter *fields, struct field_list *list, const char *name)
{
	field_array_begin(list, name);
	for (struct field_iter ahead = *fields; ahead.number == fields->number;) {
		struct cursor packed = wire_inside(&ahead.value);

		*fields = ahead;
		if (!wire_has_bytes(&ahead.value))
			field_hex(list, NULL, ahead.value.value);
		else
			while (cursor_left(&packed))
				field_hex(list, NULL, cursor_varint(&packed));
		if (!fields_next(&ahead, false))
			break;
	}
	field_array_end(list);
}

/* A compact switch omits prev, so this lists the thread that has since been inferred. */
static void
list_implied_thread(const struct event *event, struct cursor payload, struct field_list *list)
{
	if (event->sw.prev == TASK_NONE || !payload.length || *payload.base != SWITCH_PREV_STATE)
		return;
	field_string(list, "prev_comm", name_text(event->sw.prev_comm));
	field_unsigned(list, "prev_pid", event->sw.prev);
}

static void
list_fields(const struct event *event, struct field_list *list)
{
	struct field_iter fields = fields_of(event);
	char numbered[sizeof("field_") + PUT_NUMBER_ROOM];

	if (event->kind == EVENT_SWITCH)
		list_implied_thread(event, fields.rest, list);
	while (fields_next(&fields, fields.type->generic)) {
		const char *name =
			fields.number < NAMED_FIELDS ? fields.type->names[fields.number] : NULL;
		const enum field_style style = style_of(&fields);

		if (!name) {
			*put_unsigned(put_literal(numbered, "field_"), fields.number) = '\0';
			name = numbered;
		}
		if (style == STYLE_ARRAY)
			list_array(&fields, list, name);
		else if (wire_has_bytes(&fields.value))
			field_text(list, name, (const char *)fields.value.bytes,
				   text_length(&fields.value));
		else
			list_number(&fields, list, name, style);
	}
}

static void
append_message(const struct event *event, GString *out)
{
	for (struct field_iter fields = fields_of(event);
	     fields_next(&fields, fields.type->generic);)
		if (role_of(&fields) == ROLE_MESSAGE && wire_has_bytes(&fields.value))
			append_bytes(out, fields.value.bytes, text_length(&fields.value));
}

const struct event_ops ftrace_event_ops = { .fields = list_fields };
const struct event_ops ftrace_mark_ops = { .fields = list_fields, .message = append_message };

void
message_decode_timer(struct event *event)
{
	struct field_iter fields = fields_of(event);
	uint64_t numbers[ROLE_COUNT + 1] = { 0 };

	while (fields_next(&fields, fields.type->generic))
		numbers[role_of(&fields)] = is_index(&fields) ? 0 : fields.value.value;
	binding_set_timer(event, numbers[ROLE_HRTIMER], numbers[ROLE_TIMER_TIME],
			  numbers[ROLE_HARD_EXPIRY]);
}
