#include "lib/read/text/payload.h"

#include "lib/base/put.h"
#include "lib/base/thread_string.h"
#include "lib/read/text/frames.h"
#include "lib/symbols/symbolizer.h"

/* kernel_stack's array is declared with this many frames. */
#define DECLARED_FRAMES 8

/* This holds a payload with the slack that scanning needs, which a copied payload may lack. */
struct opened {
	const struct text_type *type;
	struct body body;
	struct token stack; /* whole lines */
};

/* Parses a payload. The result lasts until this thread opens another. */
static void
open_payload(const struct event *event, struct opened *opened)
{
	static GPrivate scratch_key = THREAD_STRING_INIT;
	GString *scratch = thread_string(&scratch_key);
	const size_t size = event_size(event);

	if (scratch->len < size + SCAN_SLACK)
		g_string_set_size(scratch, size + SCAN_SLACK);
	if (size)
		memcpy(scratch->str, event->payload, size);
	memset(scratch->str + size, '\n', SCAN_SLACK);

	const char *newline = memchr(scratch->str, '\n', size + 1);
	/* trace-cmd report -N starts a stack on the event's own line. */
	const char *stack = line_is_frame(scratch->str) ? scratch->str : newline + 1;

	opened->type = (const struct text_type *)event->type;
	opened->stack = token_between(stack, scratch->str + size + 1);
	type_read_body(opened->type, token_between(scratch->str, newline), &opened->body);
}

struct token
payload_name(struct token text, uint8_t room[2 * SCAN_WIDTH])
{
	const size_t count = value_bytes(text, room, SCAN_WIDTH);

	return count ? (struct token){ (char *)room, strnlen((char *)room, count) } : text;
}

size_t
payload_longs(struct token text, size_t declared, uint64_t longs[MAX_FRAMES])
{
	uint8_t bytes[MAX_FRAMES * sizeof(*longs)];
	const size_t size = value_bytes(text, bytes, sizeof(bytes));
	const size_t width = size == declared * 4 ? 4 : 8;

	for (size_t i = 0; i < size / width; i++)
		longs[i] = load_unsigned(bytes + i * width, width, false);
	return size / width;
}

/* `trace-cmd report -R` prints "size=11 caller=ARRAY[...]". */
static size_t
raw_frames(const struct body *body, module_id module, struct frame frames[MAX_FRAMES])
{
	uint64_t longs[MAX_FRAMES];
	size_t count = 0;

	if (body->count != 2)
		return 0;

	const size_t listed = payload_longs(body->values[1].text, DECLARED_FRAMES, longs);
	const uint64_t depth = module == MODULE_KERNEL && body->values[0].sort == VALUE_DECIMAL
				       ? body->values[0].number
				       : 0;

	for (; count < listed && (!depth || count < depth) && longs[count] + 1 > 1; count++)
		frames[count] = (struct frame){ .address = longs[count], .module = module };
	return count;
}

/* Goes from the last line to the first, as an inlined function is in its caller's module. */
static size_t
frames_of(const struct opened *opened, struct frame frames[MAX_FRAMES])
{
	const bool is_stack = opened->type->kind == EVENT_STACK;
	const bool is_user = is_stack && *opened->type->type.name == 'u';
	const char *const end = token_end(opened->stack);
	struct token lines[MAX_FRAMES];
	size_t count = 0, first = MAX_FRAMES;

	for (const char *at = opened->stack.at, *next; at < end && count < MAX_FRAMES;
	     at = next + 1) {
		next = memchr(at, '\n', (size_t)(end - at));
		if (line_is_frame(at))
			lines[count++] = token_between(at, next);
	}
	if (!count && is_stack)
		return raw_frames(&opened->body, is_user ? MODULE_UNKNOWN : MODULE_KERNEL, frames);
	while (count--)
		first -=
			frame_parse(lines[count], is_user,
				    first < MAX_FRAMES ? &frames[first] : NULL, &frames[first - 1]);
	memmove(frames, frames + first, (MAX_FRAMES - first) * sizeof(*frames));
	return MAX_FRAMES - first;
}

static size_t
event_stack(const struct event *event, struct frame frames[MAX_FRAMES])
{
	struct opened opened;

	open_payload(event, &opened);
	return frames_of(&opened, frames);
}

/* Only a stack of its own has frames on an event's first line. */
static uint64_t
event_stack_hash(const struct event *event)
{
	const struct text_type *type = (const struct text_type *)event->type;
	struct cursor text = cursor_over(event->payload, event_size(event), false);
	uint64_t hash = idmap_hash(type->type.index + 1);

	if (type->kind != EVENT_STACK && text.length) {
		const uint8_t *newline = memchr(text.base, '\n', text.length);

		text.offset = newline ? (size_t)(newline - text.base) : text.length;
	}
	while (cursor_left(&text))
		hash = idmap_hash(hash + (cursor_left(&text) >= sizeof(hash) ? cursor_u64(&text)
									     : cursor_u8(&text)));
	return hash;
}

static void
list_frames(const struct opened *opened, struct field_list *list)
{
	struct frame frames[MAX_FRAMES];

	field_frames(list, "caller", opened->type->symbolizer, frames, frames_of(opened, frames));
}

static void
list_hex_list(struct field_list *list, const char *name, const char *at)
{
	uint64_t number;

	field_array_begin(list, name);
	while (take_hex(&at, &number)) {
		field_hex(list, NULL, number);
		take_text(&at, ", ");
	}
	field_array_end(list);
}

static bool
list_raw_arguments(struct field_list *list, const char *name, struct token text)
{
	uint64_t longs[MAX_FRAMES];
	const size_t count = payload_longs(text, SYSCALL_ARGUMENTS, longs);

	if (!count)
		return false;
	field_array_begin(list, name);
	for (size_t i = 0; i < count; i++)
		field_hex(list, NULL, longs[i]);
	field_array_end(list);
	return true;
}

static void
list_state(const struct dialect *dialect, struct field_list *list, const char *name,
	   struct value state)
{
	const char letter = dialect_state_letter(dialect, *state.text.at);

	if (state.sort == VALUE_DECIMAL || state.sort == VALUE_HEX)
		field_state(list, name, &dialect->states, state.number);
	else
		field_text(list, name, state.text.length == 1 ? &letter : state.text.at,
			   state.text.length);
}

/* The kernel prints a system call's result in hex, errors too. */
static bool
is_signed(const struct text_type *type, struct value value)
{
	return value.sort == VALUE_HEX ? type->kind == EVENT_SYSCALL_EXIT
				       : value.sort == VALUE_DECIMAL && *value.text.at == '-';
}

static void
list_value(const struct text_type *type, struct field_list *list, const char *name,
	   struct value value)
{
	uint8_t room[2 * SCAN_WIDTH];

	if (value.sort == VALUE_WORD)
		value = value_as_number(value);
	else if (value.sort == VALUE_NAME)
		value.text = payload_name(value.text, room);
	if (type->kind == EVENT_SWITCH && strcmp(name, "prev_state") == 0)
		list_state(type->dialect, list, name, value);
	else if (is_signed(type, value))
		field_signed(list, name, (int64_t)value.number);
	else if (value.sort == VALUE_DECIMAL)
		field_unsigned(list, name, value.number);
	else if (value.sort == VALUE_HEX)
		field_hex(list, name, value.number);
	else if (value.sort == VALUE_HEX_LIST)
		list_hex_list(list, name, value.text.at);
	else if (type->kind != EVENT_SYSCALL_ENTRY || !list_raw_arguments(list, name, value.text))
		field_text(list, name, value.text.at, value.text.length);
}

static void
list_body(const struct opened *opened, struct field_list *list)
{
	const struct body *body = &opened->body;

	for (size_t i = 0; i < body->count; i++)
		if (*body->names[i] != *FIELD_HIDDEN)
			list_value(opened->type, list, body->names[i], body->values[i]);
}

static void
event_fields(const struct event *event, struct field_list *list)
{
	struct opened opened;

	open_payload(event, &opened);
	if (opened.type->kind == EVENT_STACK) {
		list_frames(&opened, list);
		return;
	}
	list_body(&opened, list);

	const struct token rest = opened.body.rest;

	if (rest.length) {
		body_split(&opened.body, token_between(skip_spaces(rest.at), token_end(rest)));
		list_body(&opened, list);
	}
	if (opened.stack.length)
		list_frames(&opened, list);
}

/* The text is the last field in every form of a marker. */
static void
event_message(const struct event *event, GString *out)
{
	const char *body = (const char *)event->payload;
	const size_t size = event_size(event);
	struct opened opened;

	/* tracing_mark_write has one form, which is all text, so most markers need no parsing. */
	if (((const struct text_type *)event->type)->form_count == 1 && size && *body != '[' &&
	    !memchr(body, '\n', size)) {
		append_bytes(out, body, size);
		return;
	}
	open_payload(event, &opened);

	const struct token text = opened.body.values[opened.body.count - 1].text;

	append_bytes(out, text.at, text.length);
}

const struct event_ops *
payload_ops(const struct text_type *type)
{
	static const struct event_ops plain = { .fields = event_fields };
	static const struct event_ops mark = { .fields = event_fields, .message = event_message };
	static const struct event_ops stack = { .fields = event_fields,
						.stack = event_stack,
						.stack_hash = event_stack_hash };

	if (type->kind == EVENT_MARK)
		return &mark;
	return type->kind == EVENT_STACK || type->dialect->has_call_chains ? &stack : &plain;
}
