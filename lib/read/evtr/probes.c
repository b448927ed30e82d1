#include "lib/read/evtr/probes.h"

#include "lib/base/put.h"
#include "lib/read/evtr/meanings.h"
#include "lib/trace/fields.h"

static const struct probe_type *
type_of(const struct event *event)
{
	return (const struct probe_type *)event->type;
}

static struct arguments
arguments_of(const struct event *event)
{
	return probe_arguments(type_of(event), event->payload, event->payload_size);
}

static const struct evtr_string *
string_at(const struct event *event, enum evtr_namespace space, size_t offset)
{
	return evtr_strings_get(type_of(event)->strings, space,
				load_u16(event->payload + offset, false));
}

static void
message(const struct event *event, GString *out)
{
	const struct arguments arguments = arguments_of(event);

	printf_append(out, &arguments, false);
}

static void
describe_site(const struct event *event, GString *out)
{
	const struct evtr_string *file = string_at(event, EVTR_PATHS, PROBE_FILE);
	char *to = put_room(out, (file ? file->safe->len : 0) + 16 + PUT_NUMBER_ROOM);

	to = file ? put_bytes(to, file->safe->str, file->safe->len) : put_literal(to, "<unknown>");
	put_done(out,
		 put_unsigned(put_literal(to, ":"), load_u16(event->payload + PROBE_LINE, false)));
}

static void
describe(const struct event *event, GString *out)
{
	const struct arguments arguments = arguments_of(event);

	describe_site(event, out);
	append_literal(out, " !\t");
	printf_append(out, &arguments, true);
}

static void
list_string(struct field_list *list, const char *name, const struct evtr_string *string)
{
	if (string || !name)
		field_text(list, name, string ? string->raw->str : "",
			   string ? string->raw->len : 0);
}

static void
list_argument(struct field_list *list, const struct arguments *arguments, size_t index)
{
	const struct conversion *conversion = &arguments->format->conversions[index];

	if (conversion->letter == 's')
		list_string(list, NULL, argument_string(arguments, index));
	else if (conversion_is_real(conversion))
		field_real(list, NULL, argument_real(arguments, index));
	else if (conversion_is_signed(conversion))
		field_signed(list, NULL, argument_signed(arguments, index));
	else if (conversion->letter == 'p' || g_ascii_tolower(conversion->letter) == 'x')
		field_hex(list, NULL, argument_unsigned(arguments, index));
	else
		field_unsigned(list, NULL, argument_unsigned(arguments, index));
}

static void
site_fields(const struct event *event, struct field_list *list)
{
	list_string(list, "file", string_at(event, EVTR_PATHS, PROBE_FILE));
	field_unsigned(list, "line", load_u16(event->payload + PROBE_LINE, false));
	list_string(list, "function", string_at(event, EVTR_FUNCTIONS, PROBE_FUNCTION));
}

static void
fields(const struct event *event, struct field_list *list)
{
	const struct arguments arguments = arguments_of(event);

	site_fields(event, list);
	field_message(list, "text", event);
	field_array_begin(list, "args");
	for (size_t i = 0; arguments.data && i < arguments.format->count; i++)
		list_argument(list, &arguments, i);
	field_array_end(list);
}

struct probe_type *
probe_type_new(struct trace_info *info, const char *text, const struct evtr_strings *strings,
	       bool narrow_words)
{
	static const struct event_ops with_format = { fields, message, describe, NULL };
	static const struct event_ops without_format = { site_fields, NULL, describe_site, NULL };
	struct probe_type *type = g_new0(struct probe_type, 1);

	printf_compile(&type->format, text ? text : "");
	type->type = event_type_new(info, NULL, type->format.whole.raw->str,
				    text ? &with_format : &without_format);
	type->strings = strings;
	type->wide_data_size = narrow_words ? SIZE_MAX : type->format.data_size[WORD_8];

	const struct meaning meaning = meaning_of(type->type.name);

	type->kind = meaning.kind;
	type->decode = meaning.decode;
	return type;
}

void
probe_type_free(struct probe_type *type)
{
	printf_clear(&type->format);
	g_free(type);
}
