/* Prints a raw record: its fields, its message and its stack. */
#include "lib/read/linux/printk.h"
#include "lib/read/linux/tracepoint.h"
#include "lib/symbols/symbolizer.h"

static const struct format_field *
field_named(const struct tracepoint *tracepoint, const char *name)
{
	for (size_t i = 0; i < tracepoint->format.count; i++)
		if (strcmp(tracepoint->format.fields[i].name, name) == 0)
			return &tracepoint->format.fields[i];
	return NULL;
}

/* Returns the text's length without the newline that ends most messages. */
static size_t
text_length(const char *text, size_t size)
{
	const size_t length = size ? strnlen(text, size) : 0;

	return length - (length && text[length - 1] == '\n');
}

static void
list_address(struct field_list *list, const char *name, uint64_t address, const char *text)
{
	if (text)
		field_text(list, name, text, text_length(text, strlen(text)));
	else
		field_hex(list, name, address);
}

static inline void
list_number(const struct tracepoint *tracepoint, const struct format_field *field,
	    struct field_list *list, const char *name, uint64_t value)
{
	struct kernel_text *text = &tracepoint->kernel->text;

	if (field->style == STYLE_SIGNED)
		field_signed(list, name, format_field_signed(field, value));
	else if (field->style == STYLE_UNSIGNED)
		field_unsigned(list, name, value);
	else if (field->style == STYLE_STATE)
		field_state(list, name, tracepoint->states, value);
	else if (field->style == STYLE_CODE)
		list_address(list, name, value, symbols_find(kernel_text_symbols(text), value));
	else if (field->style == STYLE_KERNEL_STRING)
		list_address(list, name, value, kernel_text_string(text, value));
	else
		field_hex(list, name, value);
}

static struct cursor
cursor_in(const struct tracepoint *tracepoint, const struct format_field *field,
	  struct bytes record)
{
	const struct bytes bytes = format_field_bytes(field, record, tracepoint->big_endian);

	return cursor_over(bytes.start, bytes.size, tracepoint->big_endian);
}

/* Drops what follows the last frame: a mark of all ones in old kernels, and unused room. */
static struct cursor
frames_in(const struct tracepoint *tracepoint, struct bytes record)
{
	const struct format_field *depth = field_named(tracepoint, "size");
	const uint64_t limit =
		depth ? format_field_number(depth, record, tracepoint->big_endian) : 0;
	const size_t width = tracepoint->kernel->long_size;
	const uint64_t end_mark = width == 4 ? UINT32_MAX : UINT64_MAX;
	struct cursor frames =
		cursor_in(tracepoint, tracepoint_field(tracepoint, ROLE_FRAMES), record);
	struct cursor rest = frames;
	uint64_t count = 0;

	for (; !limit || count < limit; count++) {
		const uint64_t address = cursor_unsigned(&rest, width);

		if (!address || address == end_mark)
			break;
	}
	return cursor_part(&frames, count * width);
}

static void
list_array(const struct tracepoint *tracepoint, const struct format_field *field,
	   struct bytes record, struct field_list *list)
{
	struct cursor c = cursor_in(tracepoint, field, record);

	field_array_begin(list, field->name);
	while (cursor_left(&c) >= field->width)
		list_number(tracepoint, field, list, NULL, cursor_unsigned(&c, field->width));
	field_array_end(list);
}

/* trace_printk() stores its format's address, and its arguments packed. */
static bool
append_printk(const struct tracepoint *tracepoint, struct bytes record, GString *out)
{
	const struct format_field *format = field_named(tracepoint, "fmt");
	const struct format_field *arguments = field_named(tracepoint, "buf");
	struct kernel *kernel = tracepoint->kernel;

	if (!format || !arguments)
		return false;

	const char *text = kernel_text_string(
		&kernel->text, format_field_number(format, record, tracepoint->big_endian));

	if (text)
		printk_expand(&kernel->text, text, cursor_in(tracepoint, arguments, record),
			      kernel->long_size, out);
	return text != NULL;
}

static inline void
list_field(const struct tracepoint *tracepoint, const struct format_field *field,
	   struct bytes record, struct field_list *list)
{
	const struct bytes bytes = format_field_bytes(field, record, tracepoint->big_endian);
	const char *text = (const char *)bytes.start;

	if (!bytes.start)
		return;
	if (field->style == STYLE_TEXT)
		field_text(list, field->name, text, text_length(text, bytes.size));
	else if (field->is_array)
		list_array(tracepoint, field, record, list);
	else
		list_number(tracepoint, field, list, field->name,
			    load_unsigned(bytes.start, field->width, tracepoint->big_endian));
}

static bool
list_printk(const struct tracepoint *tracepoint, struct bytes record, struct field_list *list)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct format_field *ip = field_named(tracepoint, "ip");

	if (!ip || !append_printk(tracepoint, record, text))
		return false;
	list_field(tracepoint, ip, record, list);
	field_text(list, "buf", text->str, text_length(text->str, text->len));
	return true;
}

static size_t
event_stack(const struct event *event, struct frame frames[MAX_FRAMES])
{
	const struct tracepoint *tracepoint = (const struct tracepoint *)event->type;
	const struct bytes record = { event->payload, event_size(event) };
	struct cursor bytes = frames_in(tracepoint, record);
	size_t count = 0;

	while (count < MAX_FRAMES && cursor_left(&bytes))
		frames[count++] = (struct frame){
			.address = cursor_unsigned(&bytes, tracepoint->kernel->long_size),
		};

	/* Only a user stack names its process. */
	const struct format_field *tgid = field_named(tracepoint, "tgid");

	if (tgid) {
		const struct process_view process = mappings_view(
			&symbolizer_code(tracepoint->kernel->symbolizer)->mappings,
			(int32_t)format_field_number(tgid, record, tracepoint->big_endian),
			event->time);

		for (size_t i = 0; i < count; i++)
			frames[i] = process_frame(process, frames[i].address);
	}
	return count;
}

static void
list_stack(const struct event *event, const char *name, struct field_list *list)
{
	struct frame frames[MAX_FRAMES];

	field_frames(list, name, ((const struct tracepoint *)event->type)->kernel->symbolizer,
		     frames, event_stack(event, frames));
}

static void
event_fields(const struct event *event, struct field_list *list)
{
	const struct tracepoint *tracepoint = (const struct tracepoint *)event->type;
	const struct bytes bytes = { event->payload, event_size(event) };

	if (tracepoint->binding.kind == EVENT_OTHER &&
	    strcmp(tracepoint->type.name, "bprint") == 0 && list_printk(tracepoint, bytes, list))
		return;
	for (size_t i = 0; i < tracepoint->format.count; i++) {
		const struct format_field *field = &tracepoint->format.fields[i];

		if (G_UNLIKELY((int)i == tracepoint->binding.fields[ROLE_FRAMES]))
			list_stack(event, field->name, list);
		else
			list_field(tracepoint, field, bytes, list);
	}
}

static void
event_message(const struct event *event, GString *out)
{
	const struct tracepoint *tracepoint = (const struct tracepoint *)event->type;
	const struct format_field *field = tracepoint_field(tracepoint, ROLE_MESSAGE);
	const struct cursor bytes =
		cursor_in(tracepoint, field, (struct bytes){ event->payload, event_size(event) });
	const char *text = (const char *)bytes.base;

	if (text)
		g_string_append_len(out, text, (gssize)text_length(text, bytes.length));
}

const struct event_ops *
tracepoint_ops(const struct tracepoint *tracepoint)
{
	static const struct event_ops plain = { .fields = event_fields };
	static const struct event_ops mark = { .fields = event_fields, .message = event_message };
	static const struct event_ops stack = { .fields = event_fields, .stack = event_stack };

	if (tracepoint_field(tracepoint, ROLE_MESSAGE))
		return &mark;
	return tracepoint_field(tracepoint, ROLE_FRAMES) ? &stack : &plain;
}
