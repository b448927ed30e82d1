#include "lib/trace/fields.h"

#include <math.h>

#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/base/thread_string.h"

/* Writes what comes before the value, and leaves room for a number. */
static char *
put_name(struct field_list *list, const char *name)
{
	const size_t length = name ? strlen(name) : 0;
	char *to = put_room(list->out, length + 8 + PUT_NUMBER_ROOM);

	*to = list->json || list->in_array ? ',' : ' ';
	to += list->started;
	list->started = true;
	if (!name)
		return to;
	if (list->json)
		return put_literal(put_bytes(put_literal(to, "\""), name, length), "\":");
	return put_literal(put_bytes(to, name, length), "=");
}

void
field_unsigned(struct field_list *list, const char *name, uint64_t value)
{
	put_done(list->out, put_unsigned(put_name(list, name), value));
}

void
field_signed(struct field_list *list, const char *name, int64_t value)
{
	put_done(list->out, put_signed(put_name(list, name), value));
}

void
field_hex(struct field_list *list, const char *name, uint64_t value)
{
	char *to = put_name(list, name);

	if (list->json)
		to = put_literal(put_hex(put_literal(to, "\"0x"), value), "\"");
	else
		to = put_hex(put_literal(to, "0x"), value);
	put_done(list->out, to);
}

void
field_real(struct field_list *list, const char *name, double value)
{
	put_done(list->out, put_name(list, name));
	if (list->json && !isfinite(value))
		append_literal(list->out, "null");
	else
		append_double(list->out, value, "%.15g");
}

void
field_text(struct field_list *list, const char *name, const char *text, size_t length)
{
	put_done(list->out, put_name(list, name));
	(list->json ? append_json : append_safe)(list->out, text, length);
}

void
field_message(struct field_list *list, const char *name, const struct event *event)
{
	static GPrivate scratch_key = THREAD_STRING_INIT;
	GString *scratch = thread_string(&scratch_key);

	scratch->len = 0;
	event->type->ops->message(event, scratch);
	field_text(list, name, scratch->str, scratch->len);
}

void
field_array_begin(struct field_list *list, const char *name)
{
	put_done(list->out, put_literal(put_name(list, name), "["));
	list->started = false;
	list->in_array = true;
}

void
field_array_end(struct field_list *list)
{
	g_string_append_c(list->out, ']');
	list->started = true;
	list->in_array = false;
}

const char *
field_name_new(const char *text, size_t length)
{
	g_autofree char *name = g_strndup(text, length);

	return text_intern(g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-:", '_'));
}

void
event_read_text(const struct event *event, GString *text)
{
	text->len = 0;
	text->str[0] = '\0';
	if (event->type->ops->message)
		event->type->ops->message(event, text);
	else
		event->type->ops->fields(event, &(struct field_list){ .out = text });
	while (text->len && g_ascii_isspace(text->str[text->len - 1]))
		text->str[--text->len] = '\0';
}
