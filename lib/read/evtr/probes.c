#include "lib/read/evtr/probes.h"

#include <inttypes.h>

#include "lib/base/put.h"
#include "lib/read/evtr/kernel_probes.h"
#include "lib/trace/fields.h"

#define PIECE_EVENTS 512
#define TYPES_APART 8

static const struct probe_type *
type_of(const struct event *event)
{
	return (const struct probe_type *)event->type;
}

static struct arguments
arguments_of(const struct event *event)
{
	return probe_arguments(type_of(event), event->payload, event_size(event));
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
	char *to = put_room(out, (file ? file->safe.len : 0) + 16 + PUT_NUMBER_ROOM);

	to = file ? put_string(to, &file->safe) : put_literal(to, "<unknown>");
	put_done(out,
		 put_unsigned(put_literal(to, ":"), load_u16(event->payload + PROBE_LINE, false)));
}

__attribute__((flatten)) static void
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
		field_text(list, name, string ? string->raw.str : "", string ? string->raw.len : 0);
}

void
probe_list_argument(struct field_list *list, const char *name, const struct arguments *arguments,
		    size_t index)
{
	const struct conversion *conversion = &arguments->format->conversions[index];

	if (conversion->letter == 's')
		list_string(list, name, argument_string(arguments, index));
	else if (conversion_is_real(conversion))
		field_real(list, name, argument_real(arguments, index));
	else if (conversion_is_signed(conversion))
		field_signed(list, name, argument_signed(arguments, index));
	else if (conversion->letter == 'p' || g_ascii_tolower(conversion->letter) == 'x')
		field_hex(list, name, argument_unsigned(arguments, index));
	else
		field_unsigned(list, name, argument_unsigned(arguments, index));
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
		probe_list_argument(list, NULL, &arguments, i);
	field_array_end(list);
}

struct probe_type *
probe_type_new(struct trace_info *info, const char *text, const struct evtr_strings *strings,
	       bool narrow_words)
{
	static const struct event_ops with_format = { fields, message, describe, NULL, NULL };
	static const struct event_ops without_format = { site_fields, NULL, describe_site, NULL,
							 NULL };
	struct probe_type *type = g_new0(struct probe_type, 1);

	printf_compile(&type->format, text ? text : "");
	type->type = event_type_new(info, NULL, type->format.whole.raw->str,
				    text ? &with_format : &without_format);
	type->strings = strings;
	type->least_size_with_task = UINT32_MAX;
	type->wide_data_size = narrow_words ? SIZE_MAX : type->format.data_size[WORD_8];

	const struct probe_binding binding = kernel_probe_bind(type->type.name);

	type->blank = event_at(&type->type, binding.kind, 0, CPU_NONE);
	type->decode = binding.decode;
	return type;
}

void
probe_type_free(struct probe_type *type)
{
	printf_clear(&type->format);
	g_free(type->pairs);
	g_free(type);
}

struct decoding {
	struct batch *batch;
	uint64_t faults;
	size_t first_fault; /* its offset in the batch's bytes */
};

/* Replaces a string id that is not in scope with 0, so that printing the probe needs no check. */
static inline void
check_string(struct decoding *decoding, const struct event *event, enum evtr_namespace space,
	     size_t field, size_t size)
{
	const struct batch *batch = decoding->batch;
	const size_t at = (size_t)(event->payload - batch->bytes);
	const uint64_t id = load_unsigned(event->payload + field, size, false);

	if (G_LIKELY(evtr_strings_in_scope(type_of(event)->strings, space, id, batch->offset + at)))
		return;
	decoding->faults++;
	decoding->first_fault = MIN(decoding->first_fault, at);
	memset(batch->bytes + at + field, 0, size);
}

G_GNUC_NO_INLINE static void
check_argument_strings(struct decoding *decoding, const struct event *event)
{
	const struct arguments arguments = arguments_of(event);

	for (size_t i = 0; i < arguments.format->count; i++) {
		const struct argument_place place = argument_place(&arguments, i);

		if (arguments.format->conversions[i].letter == 's')
			check_string(decoding, event, EVTR_ARGUMENTS,
				     (size_t)PROBE_HEAD_SIZE + place.end - place.size, place.size);
	}
}

/* The events all have one type and size. */
static void
decode_alike(struct decoding *decoding, struct event *const events[], size_t count)
{
	const struct probe_type *type = type_of(events[0]);

	if (!type)
		return;

	const struct like_probes probes = { events, events + count, arguments_of(events[0]) };
	const bool whole = probes.arguments.data;
	const bool with_payload = decoding->batch->wants.payloads & KIND(events[0]->kind);

	for (size_t i = 0; with_payload && i < count; i++) {
		check_string(decoding, events[i], EVTR_PATHS, PROBE_FILE, 2);
		check_string(decoding, events[i], EVTR_FUNCTIONS, PROBE_FUNCTION, 2);
	}
	if (whole && type->format.has_strings && (with_payload || type->decode))
		for (size_t i = 0; i < count; i++)
			check_argument_strings(decoding, events[i]);
	if (whole && type->decode)
		type->decode(&probes);
	for (size_t i = 0; !whole && type->decode && i < count; i++)
		events[i]->kind = EVENT_OTHER;
}

/*
 * Decodes the events that have the first one's type and size. Puts the others in `rest`, and counts
 * them.
 */
static size_t
decode_one_type(struct decoding *decoding, struct event *const events[], size_t count,
		struct event *rest[])
{
	const struct event_type *type = events[0]->type;
	const uint16_t size = events[0]->size_low; /* a probe is smaller than a block */
	struct event *same[PIECE_EVENTS];
	size_t found = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		struct event *event = events[i];

		same[found] = rest[i - found] = event;
		found += (event->type == type) & (event->size_low == size);
	}
	decode_alike(decoding, same, found);
	return count - found;
}

/* It decodes type by type, since in the trace's own order every branch would be mispredicted. */
void
probes_decode(struct batch *batch)
{
	struct decoding decoding = { batch, 0, SIZE_MAX };
	struct event *rest[PIECE_EVENTS];

	for (size_t done = 0; done < batch->wanted_count; done += PIECE_EVENTS) {
		size_t left = decode_one_type(&decoding, batch->wanted + done,
					      MIN(batch->wanted_count - done, PIECE_EVENTS), rest);

		for (unsigned types = 1; left && types < TYPES_APART; types++)
			left = decode_one_type(&decoding, rest, left, rest);
		for (size_t i = 0; i < left; i++)
			decode_alike(&decoding, rest + i, 1);
	}
	if (decoding.faults) {
		g_autofree char *first = g_strdup_printf(
			"offset %" PRIu64 ": probe has a string that was never defined",
			batch->offset + decoding.first_fault);

		batch_damages(batch, decoding.faults, first);
	}
}
