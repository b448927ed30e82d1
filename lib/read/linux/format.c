#include "lib/read/linux/format.h"

#include <event-parse.h>
#include <pthread.h>

#include "lib/trace/fields.h"

#define PRINT_FORMAT "\nprint fmt:"
#define MAX_OFFSET (1 << 20)

int32_t
format_id(struct cursor text)
{
	static const char label[] = "\nID: ";
	const uint8_t *at = memmem(text.base, text.length, label, strlen(label));
	int32_t id = 0;

	if (!at)
		return -1;
	cursor_take(&text, (size_t)(at - text.base) + strlen(label));
	for (uint8_t digit; (digit = cursor_u8(&text)) != '\n';) {
		id = id * 10 + (digit - '0');
		if (!g_ascii_isdigit(digit) || id > UINT16_MAX)
			return -1;
	}
	return id;
}

static bool
is_text(const struct tep_format_field *field)
{
	/* libtraceevent takes every array of bytes for a string, network addresses too. */
	return field->flags & TEP_FIELD_IS_STRING && !(field->flags & TEP_FIELD_IS_POINTER) &&
	       strstr(field->type, "char") && !strstr(field->type, "unsigned");
}

static enum field_style
style_of(const struct tep_format_field *field, unsigned width, unsigned long_size)
{
	static const char *const code[] = { "ip",	 "parent_ip", "caller",	  "call_site",
					    "caller_ip", "func",      "function", NULL };
	static const char *const bits[] = { "addr", "address", "args", "flags", "mask", "ptr" };

	if (is_text(field))
		return STYLE_TEXT;
	if (width == long_size && g_strv_contains(code, field->name))
		return STYLE_CODE;
	if (field->flags & TEP_FIELD_IS_POINTER)
		return strcmp(field->type, "const char *") == 0 ? STYLE_KERNEL_STRING : STYLE_HEX;
	if (field->flags & TEP_FIELD_IS_SIGNED)
		return STYLE_SIGNED;
	for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
		if (width > 1 && g_str_has_suffix(field->name, bits[i]))
			return STYLE_HEX;
	return STYLE_UNSIGNED;
}

static enum field_place
place_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return field->flags & TEP_FIELD_IS_RELATIVE ? PLACE_REL_LOC : PLACE_DATA_LOC;
	return field->size ? PLACE_FIXED : PLACE_TAIL;
}

static struct format_field
field_from(const struct tep_format_field *from, unsigned long_size, bool big_endian)
{
	const unsigned width = from->elementsize;
	const bool is_number = width == 1 || width == 2 || width == 4 || width == 8;
	struct format_field field = {
		.name = field_name_new(from->name, strlen(from->name)),
		.offset = MIN((uint32_t)from->offset, MAX_OFFSET),
		.size = MIN((uint32_t)from->size, MAX_OFFSET),
		.width = is_number ? (uint8_t)width : 1,
		.place = (uint8_t)place_of(from),
	};

	field.is_array = from->flags & TEP_FIELD_IS_ARRAY || field.place != PLACE_FIXED ||
			 field.width != field.size;
	field.style = (uint8_t)style_of(from, field.width, long_size);
	/* Old kernels declare the text of a marker as "char buf", of size 0. */
	if (field.place == PLACE_TAIL && strcmp(from->type, "char") == 0)
		field.style = STYLE_TEXT;
	/* A system call's arguments are all stored as unsigned longs. */
	if (!field.is_array && field.size == 8 && strcmp(from->type, "int") == 0) {
		field.offset += big_endian ? 4 : 0;
		field.size = field.width = 4;
		field.style = STYLE_SIGNED;
	}
	return field;
}

static void
add_fields(struct format *format, GArray *fields, const struct tep_format_field *from,
	   unsigned long_size, bool big_endian)
{
	for (; from; from = from->next) {
		const struct format_field field = field_from(from, long_size, big_endian);

		if (strcmp(field.name, "common_flags") == 0 && !field.is_array)
			format->common_flags = field;
		else if (strcmp(field.name, "common_pid") == 0 && !field.is_array)
			format->common_pid = field;
		else if (!g_str_has_prefix(field.name, "common_"))
			g_array_append_val(fields, field);
	}
}

static bool
parse_layout(struct format *format, const char *layout, unsigned long_size, bool big_endian)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(tep, (int)long_size);

	const bool parsed = tep_parse_format(tep, &event, layout, strlen(layout), "") == 0;

	if (parsed) {
		GArray *fields = g_array_new(FALSE, FALSE, sizeof(struct format_field));

		add_fields(format, fields, event->format.common_fields, long_size, big_endian);
		add_fields(format, fields, event->format.fields, long_size, big_endian);
		format->name = g_intern_string(event->name);
		format->count = fields->len;
		format->fields = (struct format_field *)g_array_free(fields, FALSE);
	}
	tep_free(tep);
	return parsed;
}

bool
format_parse(struct format *format, struct cursor text, unsigned long_size)
{
	/* libtraceevent's tokenizer keeps its state in globals. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	g_autofree char *whole = g_strndup((const char *)text.base, text.length);
	char *print_format = strstr(whole, PRINT_FORMAT);

	*format = (struct format){ 0 };
	if (!print_format)
		return false;
	format->print_format = g_strdup(print_format + strlen(PRINT_FORMAT));
	*print_format = '\0';

	/* The print format is C, which the library often fails on, and is not needed for this. */
	g_autofree char *layout = g_strconcat(whole, PRINT_FORMAT " \"\"\n", NULL);

	pthread_mutex_lock(&lock);

	const bool parsed = parse_layout(format, layout, long_size, text.big_endian);

	pthread_mutex_unlock(&lock);
	return parsed;
}

void
format_clear(struct format *format)
{
	g_free(format->fields);
	g_free(format->print_format);
}
