#include "lib/read/perfetto/types.h"

#include <inttypes.h>

#include "lib/trace/fields.h"

/* Types that a trace describes itself are numbered from here. */
#define FIRST_DESCRIBED_TYPE 65536
/* Past this many, the rest of a trace's types count as one. */
#define MAX_TYPES 65536

enum {
	DESCRIPTOR_NUMBER = VARINT(1),
	DESCRIPTOR_MESSAGE = BYTES(2),
	DESCRIPTOR_SYSTEM = BYTES(3),
	MESSAGE_NAME = BYTES(1),
	MESSAGE_FIELD = BYTES(2),
	FIELD_NAME = BYTES(1),
	FIELD_NUMBER = VARINT(3),
	FIELD_TYPE = VARINT(5),
	FIELD_TYPE_UINT64 = 4,
};

/* Perfetto's types do not say what a number means, so these fields are known by their names. */
static const struct {
	enum field_style style;
	const char *names[16];
} styles_by_name[] = {
	{ STYLE_SYMBOL, { "caller", "fun", "func", "function", "handler" } },
	{ STYLE_POINTER, { "hrtimer", "lock_addr", "skbaddr", "timer", "work" } },
	{ STYLE_HEX,
	  { "call_site", "clone_flags", "gfp_flags", "ip", "page", "ptr", "sa_flags",
	    "target_cpus" } },
};

void
types_clear(struct types *types)
{
	idmap_clear(&types->by_number, g_free);
	idmap_clear(&types->by_name, g_free);
}

static struct ftrace_type *
type_new(const struct types *types)
{
	struct ftrace_type *type = g_new0(struct ftrace_type, 1);

	memset(type->roles, ROLE_COUNT, sizeof(type->roles));
	memset(type->styles, STYLE_SIGNED, sizeof(type->styles));
	type->states = &types->states;
	type->ksyms = &types->index->ksyms;
	return type;
}

/* Names a field. An unsigned one may get a better style than `style`. */
static void
name_field(struct ftrace_type *type, size_t number, const char *name, enum field_style style)
{
	for (size_t i = 0; name && style == STYLE_UNSIGNED && i < G_N_ELEMENTS(styles_by_name); i++)
		if (g_strv_contains(styles_by_name[i].names, name))
			style = styles_by_name[i].style;
	type->names[number] = name;
	type->styles[number] = (char)style;
	type->has_pointers |= style == STYLE_SYMBOL || style == STYLE_POINTER;
}

/* Gives a type its kind and its fields their roles, once they have their names. */
static struct ftrace_type *
type_bind(struct types *types, struct ftrace_type *type, const char *system, const char *name)
{
	const char *names[NAMED_FIELDS];
	uint8_t numbers[NAMED_FIELDS];
	size_t count = 0;

	for (uint8_t number = 0; number < NAMED_FIELDS; number++) {
		names[count] = type->names[number];
		numbers[count] = number;
		count += type->names[number] != NULL;
	}
	type->binding = event_bind(name, names, count);
	for (size_t role = 0; role < ROLE_COUNT; role++)
		if (type->binding.fields[role] != NO_FIELD)
			type->roles[numbers[type->binding.fields[role]]] = (uint8_t)role;
	type->type = event_type_new(types->info, system, name,
				    type->binding.kind == EVENT_MARK ? &ftrace_mark_ops
								     : &ftrace_event_ops);
	return type;
}

/* Returns the words after the number in an event's line of ftrace.fields, or NULL. */
static GStrv
find_listed(uint64_t number)
{
	static const char listed[] = {
#include "lib/read/perfetto/ftrace.fields.inc"
		'\0'
	};
	g_autofree char *start = g_strdup_printf("\n%" PRIu64 " ", number);
	const char *found = number < COMMON_TYPES ? strstr(listed, start) : NULL;

	if (!found)
		return NULL;
	found += strlen(start);

	g_autofree char *line = g_strndup(found, strcspn(found, "\n"));

	return g_strsplit(line, " ", -1);
}

static struct ftrace_type *
type_from_number(struct types *types, uint64_t number)
{
	struct ftrace_type *type = type_new(types);
	g_auto(GStrv) words = find_listed(number);

	if (!words)
		return type_bind(types, type, NULL,
				 text_intern_printf("ftrace_event_%" PRIu64, number));
	for (size_t i = 1; i < NAMED_FIELDS && words[i + 1]; i++) {
		const char *field = words[i + 1];
		const size_t length = strcspn(field, ":");

		if (*field != '-')
			name_field(type, i, field_name_new(field, length),
				   field[length] ? (enum field_style)field[length + 1]
						 : STYLE_UNSIGNED);
	}
	if (number == TYPE_SWITCH)
		type->styles[SWITCH_PREV_STATE >> 3] = STYLE_STATE;
	return type_bind(types, type, text_intern(words[0]), text_intern(words[1]));
}

static const char *
name_in(struct cursor message, uint64_t key)
{
	const struct cursor name = wire_find_bytes(message, key);

	return name.length ? field_name_new((const char *)name.base, name.length) : NULL;
}

static struct ftrace_type *
type_from_descriptor(struct types *types, struct cursor descriptor)
{
	struct ftrace_type *type = type_new(types);
	struct cursor message = wire_find_bytes(descriptor, DESCRIPTOR_MESSAGE);
	const char *name = name_in(message, MESSAGE_NAME);

	for (struct cursor about; wire_next_of(&message, MESSAGE_FIELD, &about);) {
		const uint64_t number = wire_find(about, FIELD_NUMBER).value;

		if (number < NAMED_FIELDS)
			name_field(type, number, name_in(about, FIELD_NAME),
				   wire_find(about, FIELD_TYPE).value == FIELD_TYPE_UINT64
					   ? STYLE_UNSIGNED
					   : STYLE_SIGNED);
	}
	return type_bind(types, type, name_in(descriptor, DESCRIPTOR_SYSTEM),
			 name ? name : "generic");
}

static bool
has_room(const struct types *types)
{
	return types->info->type_count < MAX_TYPES;
}

static void
parse_descriptors(void *self, struct cursor bundle)
{
	struct types *types = self;

	for (struct cursor descriptor; wire_next_of(&bundle, BUNDLE_DESCRIPTOR, &descriptor);) {
		const uint64_t number = wire_find(descriptor, DESCRIPTOR_NUMBER).value;

		if (number >= FIRST_DESCRIBED_TYPE && has_room(types) &&
		    !idmap_get(&types->by_number, number))
			idmap_set(&types->by_number, number,
				  type_from_descriptor(types, descriptor));
	}
}

/* Returns a generic event's type. All events of one name are taken to have the first's fields. */
static const struct ftrace_type *
find_generic(struct types *types, struct cursor message)
{
	const struct cursor text = wire_find_bytes(message, GENERIC_NAME);
	const name_id name =
		text.length && has_room(types) ? name_intern(text.base, text.length) : 0;
	struct ftrace_type *type = idmap_get(&types->by_name, name);
	size_t count = 0;

	if (type)
		return type;
	type = type_new(types);
	type->generic = true;
	for (struct cursor field;
	     count + 1 < NAMED_FIELDS && wire_next_of(&message, GENERIC_FIELD, &field);)
		name_field(type, ++count, name_in(field, GENERIC_FIELD_NAME), STYLE_UNSIGNED);
	idmap_set(&types->by_name, name, type);
	return type_bind(types, type, NULL, name ? name_text(name) : "generic");
}

const struct ftrace_type *
types_find_slow(struct types *types, uint64_t number, struct cursor message)
{
	if (number == TYPE_GENERIC)
		return find_generic(types, message);
	/* A descriptor is written once, in a bundle of whichever CPU Perfetto read first. */
	if (number >= FIRST_DESCRIBED_TYPE && !types->has_descriptors) {
		index_each(types->index, SIZE_MAX, parse_descriptors, types);
		types->has_descriptors = true;
	}
	if (number >= COMMON_TYPES && !has_room(types) && !idmap_get(&types->by_number, number))
		number = 0;

	struct ftrace_type *type = idmap_get(&types->by_number, number);

	if (!type)
		idmap_set(&types->by_number, number, type = type_from_number(types, number));
	if (number < COMMON_TYPES)
		types->common[number] = type;
	return type;
}
