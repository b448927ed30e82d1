/*
 * A format is a name, an id, a line for each field, and the C that prints them:
 *
 *	field:char prev_comm[16];	offset:8;	size:16;	signed:1;
 *	field:__data_loc char[] name;	offset:12;	size:4;	signed:1;
 *
 * libtraceevent reads the same, but a damaged line can crash it.
 */
#include "lib/read/linux/format.h"

#include <stdlib.h>

#include "lib/trace/fields.h"

#define PRINT_FORMAT "\nprint fmt:"
#define MAX_OFFSET (1 << 20)
#define MAX_FIELDS 1024

struct declaration {
	const char *type; /* the type of one element */
	const char *name;
	enum field_place place;
	bool is_array, is_signed;
	uint32_t count; /* the number of elements; 0 unless it is a literal */
	uint32_t offset, size;
};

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
take_prefix(char **text, const char *prefix)
{
	const bool found = g_str_has_prefix(*text, prefix);

	*text += found ? strlen(prefix) : 0;
	return found;
}

static bool
find_number(const char *text, const char *label, uint32_t *number)
{
	const char *digits = strstr(text, label);
	char *end;

	if (!digits)
		return false;
	digits += strlen(label);

	const unsigned long value = strtoul(digits, &end, 10);

	*number = (uint32_t)value;
	return end != digits && *end == ';' && value <= MAX_OFFSET;
}

/* Cuts "[16]", "[]" or "[TASK_COMM_LEN]" from the end of the text. */
static void
take_brackets(char *text, struct declaration *d)
{
	char *bracket = strchr(text, '['), *end;

	if (!bracket || !g_str_has_suffix(text, "]"))
		return;

	const unsigned long count = strtoul(bracket + 1, &end, 10);

	d->is_array = true;
	d->count = strcmp(end, "]") == 0 && count <= MAX_OFFSET ? (uint32_t)count : 0;
	*bracket = '\0';
	g_strchomp(text);
}

/* Parses the text that follows "field:", and modifies it. */
static bool
parse_declaration(char *text, struct declaration *d)
{
	char *numbers = strchr(text, ';');

	*d = (struct declaration){ .place = PLACE_FIXED };
	if (!numbers || !find_number(numbers, "offset:", &d->offset) ||
	    !find_number(numbers, "size:", &d->size))
		return false;
	*numbers++ = '\0';
	g_strstrip(text);
	if (take_prefix(&text, "__data_loc "))
		d->place = PLACE_DATA_LOC;
	else if (take_prefix(&text, "__rel_loc "))
		d->place = PLACE_REL_LOC;
	else if (!d->size)
		d->place = PLACE_TAIL;
	take_brackets(text, d);

	char *name = text + strlen(text);

	while (name > text && (g_ascii_isalnum(name[-1]) || name[-1] == '_'))
		name--;
	d->name = field_name_new(name, strlen(name));
	*name = '\0';
	take_brackets(g_strchomp(text), d);
	d->type = text;
	d->is_array |= d->place != PLACE_FIXED;
	/* The oldest kernels do not say whether a field is signed. */
	d->is_signed = strstr(numbers, "signed:") ? !strstr(numbers, "signed:0") : *text != 'u';
	return *d->name;
}

static bool
is_width(uint32_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* What is neither a number nor an array of them is shown as bytes. */
static uint32_t
width_of(const struct declaration *d, unsigned long_size)
{
	const struct {
		const char *suffix;
		uint32_t width;
	} types[] = {
		{ "long long", 8 }, { "64", 8 }, { "long", long_size }, { "*", long_size },
		{ "int", 4 },	    { "32", 4 }, { "short", 2 },	{ "16", 2 },
	};
	const uint32_t count = d->is_array ? d->count : 1;

	if (count && d->place == PLACE_FIXED)
		return d->size % count == 0 && is_width(d->size / count) ? d->size / count : 1;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_suffix(d->type, types[i].suffix))
			return types[i].width;
	return 1;
}

static enum field_style
style_of(const struct declaration *d, uint32_t width, unsigned long_size)
{
	static const char *const code[] = { "ip",	 "parent_ip", "caller",	  "call_site",
					    "caller_ip", "func",      "function", NULL };
	static const char *const bits[] = { "addr", "address", "args", "flags", "mask", "ptr" };

	if (d->is_array && (strcmp(d->type, "char") == 0 || strcmp(d->type, "const char") == 0))
		return STYLE_TEXT;
	if (width == long_size && g_strv_contains(code, d->name))
		return STYLE_CODE;
	if (strchr(d->type, '*'))
		return strcmp(d->type, "const char *") == 0 ? STYLE_KERNEL_STRING : STYLE_HEX;
	if (d->is_signed)
		return STYLE_SIGNED;
	for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
		if (width > 1 && g_str_has_suffix(d->name, bits[i]))
			return STYLE_HEX;
	return STYLE_UNSIGNED;
}

static struct format_field
field_from(const struct declaration *d, unsigned long_size, bool big_endian)
{
	const uint32_t width = width_of(d, long_size);
	struct format_field field = {
		.name = d->name,
		.offset = d->offset,
		.size = d->size,
		.width = (uint8_t)width,
		.place = (uint8_t)d->place,
		.style = (uint8_t)style_of(d, width, long_size),
		.is_array = d->is_array || width != d->size,
	};

	/* A system call's arguments are all stored as unsigned longs. */
	if (!field.is_array && field.size == 8 && strcmp(d->type, "int") == 0) {
		field.offset += big_endian ? 4 : 0;
		field.size = field.width = 4;
		field.style = STYLE_SIGNED;
	}
	return field;
}

static bool
parse_fields(struct format *format, GArray *fields, char *lines, unsigned long_size,
	     bool big_endian)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		struct declaration declaration;

		if (!*g_strchug(line))
			continue;
		if (!take_prefix(&line, "field:") || !parse_declaration(line, &declaration) ||
		    fields->len == MAX_FIELDS)
			return false;

		const struct format_field field = field_from(&declaration, long_size, big_endian);

		if (strcmp(field.name, "common_flags") == 0)
			format->common_flags = field;
		else if (strcmp(field.name, "common_pid") == 0)
			format->common_pid = field;
		else if (!g_str_has_prefix(field.name, "common_"))
			g_array_append_val(fields, field);
	}
	return true;
}

bool
format_parse(struct format *format, struct cursor text, unsigned long_size)
{
	g_autofree char *whole = g_strndup((const char *)text.base, text.length);
	g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(struct format_field));
	char *name = whole, *lines = strstr(whole, "\nformat:\n");
	char *print_format = lines ? strstr(lines + strlen("\nformat:"), PRINT_FORMAT) : NULL;

	*format = (struct format){ 0 };
	if (!print_format || !take_prefix(&name, "name: "))
		return false;
	*print_format = '\0';
	if (!parse_fields(format, fields, lines + strlen("\nformat:"), long_size, text.big_endian))
		return false;
	format->name = field_name_new(name, strcspn(name, "\n"));
	format->print_format = g_strdup(print_format + strlen(PRINT_FORMAT));
	format->fields = g_array_steal(fields, &format->count);
	return true;
}

void
format_clear(struct format *format)
{
	g_free(format->fields);
	g_free(format->print_format);
}
