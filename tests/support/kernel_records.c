/* This file writes the raw record of a step. */
#include <string.h>

#include "lib/base/names.h"
#include "tests/support/bytes.h"
#include "tests/support/kernel_layout.h"

static int64_t
value_of(const struct step *step, const struct field *field)
{
	if (strcmp(field->key, "depth") != 0)
		return step_field(step, field->key, field->otherwise);

	g_auto(GStrv) frames = step_frames(step);

	return step_number(step, "depth", g_strv_length(frames));
}

static uint64_t
state_of(const struct test_kernel *kernel, const struct step *step)
{
	static const struct {
		const char *letters;
		uint64_t new, old;
	} states[] = {
		{ "R", 0, 0 }, { "R+", 256, 1024 }, { "S", 1, 1 },   { "D", 2, 2 },
		{ "T", 4, 4 }, { "I", 128, 1 },	    { "X", 16, 64 }, { "Z", 32, 16 },
	};
	const char *state = step_text(step, "state", "S");

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		if (strcmp(state, states[i].letters) == 0)
			return kernel->old_states ? states[i].old : states[i].new;
	if (!g_ascii_isdigit(*state))
		tool_die("scenario: no such state: %s", state);
	return (uint64_t)step_number(step, "state", 0);
}

static uint64_t
function_address(const struct test_kernel *kernel, const char *name)
{
	guint index = 0;

	g_ptr_array_find(kernel_functions(kernel), text_intern(name), &index);
	return TEXT_START + (uint64_t)index * FUNCTION_SIZE;
}

/* Returns a string's address. One outside kernel_strings gets an address that is not listed. */
static uint64_t
string_address(const char *text)
{
	size_t index = 0;

	while (*text && kernel_strings[index] && strcmp(kernel_strings[index], text) != 0)
		index++;
	return PRINTK_FORMAT + (index + 1) * STRING_SPACING;
}

static void
put_frames(const struct test_kernel *kernel, GString *out, const struct step *step)
{
	g_auto(GStrv) frames = step_frames(step);

	for (char **frame = frames; *frame; frame++)
		put(out, function_address(kernel, *frame) + 0x2a, kernel->long_size);
}

/* Strings of any length go to `extra`, which follows the fixed fields at `extra_offset`. */
static void
put_field(const struct test_kernel *kernel, GString *out, const struct field *field,
	  const struct step *step, GString *extra, size_t extra_offset)
{
	const uint64_t value = (uint64_t)value_of(step, field);
	const uint64_t number = (uint64_t)step_number(step, "number", 0);
	g_autofree char *text = g_strcompress(step_text(step, field->key, ""));
	const size_t size = type_size(kernel, field->type);

	switch (field->type) {
	case STATE:
		put(out, state_of(kernel, step), size);
		break;
	case FUNCTION:
		put(out, function_address(kernel, text), size);
		break;
	case STRING:
		put(out, string_address(text), size);
		break;
	case COMM:
	case NAME:
		put_char_array(out, field->type == COMM ? step_name(step, value) : text, size);
		break;
	case BYTES:
		put_char_array(out, text, size + 1);
		g_string_truncate(out, out->len - 1); /* it needs no NUL */
		break;
	case ARGS:
		for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
			put(out, i ? 0 : value, kernel->long_size);
		break;
	case DATA:
	case REL:
		extra_offset += extra->len - (field->type == REL ? out->len + 4 : 0);
		put(out, (strlen(text) + 1) << 16 | extra_offset, 4);
		put_string(extra, text);
		break;
	case TEXT:
		g_string_append(out, text);
		put_string(out, "\n");
		break;
	case FRAMES:
		put_frames(kernel, out, step);
		break;
	case PACKED:
		put_string(out, text);
		align(out, 4);
		put(out, number, 4);
		put(out, number, kernel->long_size);
		break;
	default:
		put(out, value, size);
	}
}

static void
put_fields(const struct test_kernel *kernel, GString *record, const struct kernel_event *tracepoint,
	   const struct step *step)
{
	g_autoptr(GString) extra = g_string_new(NULL);
	size_t count = 0;

	while (tracepoint->fields[count].declaration)
		count++;

	const size_t end = field_offset(kernel, tracepoint, count - 1) +
			   type_size(kernel, tracepoint->fields[count - 1].type);

	for (size_t i = 0; i < count; i++) {
		fill_to(record, field_offset(kernel, tracepoint, i));
		put_field(kernel, record, &tracepoint->fields[i], step, extra, end);
	}
	put_all(record, extra);
}

bool
kernel_put_record(const struct test_kernel *kernel, GString *out, const struct step *step)
{
	g_autoptr(GString) record = g_string_new(NULL);
	size_t index = 0;

	while (index < kernel_event_count && !step_matches(step, kernel_events[index].event))
		index++;
	if (index == kernel_event_count && !step_is(step, "unlisted"))
		return false;
	put(record, step_is(step, "unlisted") ? 999 : FIRST_ID + index, 2);
	put(record, step_context_flags(step), 1);
	put(record, 0, 1);
	put(record, step->task, 4);
	if (index < kernel_event_count)
		put_fields(kernel, record, &kernel_events[index], step);
	g_string_truncate(record, (size_t)step_number(step, "size", (int64_t)record->len));
	align(record, 4);
	put_all(out, record);
	return true;
}
