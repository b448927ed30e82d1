#include "lib/read/text/body.h"

#include "lib/trace/fields.h"

#define COMM_LENGTH 15
/* This leaves room for a name as an ARRAY[], or one that grew when the file was re-encoded. */
#define LONG_NAME_LENGTH 80
/* CPU numbers are padded with zeros to this; a longer number that starts with one is hex. */
#define PADDED_DIGITS 3
#define MAX_ERRNO 4095

static bool
is_name_byte(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

/* Returns the start of the "name=" that ends just before `end`. */
static const char *
name_before(const char *begin, const char *end)
{
	const char *at = --end;

	while (at > begin && is_name_byte(at[-1]))
		at--;
	return field_name_new(at, (size_t)(end - at));
}

void
form_compile(struct form *form, const char *event, const char *pattern, const char *names)
{
	g_auto(GStrv) listed = names ? g_strsplit(names, " ", -1) : NULL;

	*form = (struct form){ 0 };
	for (const char *at = pattern;; form->count++) {
		struct segment *segment = &form->segments[form->count];
		const char *end = at + strcspn(at, "%");

		g_assert(form->count < MAX_SEGMENTS && end - at <= SCAN_WIDTH);
		segment->length = (unsigned)(end - at);
		segment->bits = (1U << segment->length) - 1;
		memcpy(&segment->text, at, segment->length);
		memset(&segment->first, *at, sizeof(segment->first));
		if (!*end)
			break;
		segment->sort = (enum value_sort)end[1];
		form->names[form->count] =
			listed ? text_intern(listed[form->count]) : name_before(at, end);
		at = end + 2;
	}
	form->binding = event_bind(event, form->names, form->count);
}

static inline bool
segment_is_at(const struct segment *segment, const char *at)
{
	return (block_bits(block_at(at) == segment->text) & segment->bits) == segment->bits;
}

static inline bool
is_open_ended(enum value_sort sort)
{
	return sort == VALUE_NAME || sort == VALUE_TEXT || sort == VALUE_HEX_LIST;
}

/* Returns where the next segment's text ends a value, no sooner than `from`, or NULL. */
static inline const char *
find_value_end(const struct segment *segment, const char *begin, const char *from, const char *end,
	       size_t longest_name)
{
	const struct segment *next = segment + 1;

	if (!next->length)
		return from <= end ? end : NULL;
	if (segment->sort == VALUE_NAME && (size_t)(end - begin) > longest_name)
		end = begin + longest_name;
	for (; from <= end; from += SCAN_WIDTH)
		for (unsigned bits = block_bits(block_at(from) == next->first); bits;
		     bits &= bits - 1) {
			const char *at = from + __builtin_ctz(bits);

			if (segment_is_at(next, at))
				return at <= end ? at : NULL;
		}
	return NULL;
}

/* Reads a value, and returns its end, or NULL if it is not there. */
static inline const char *
read_value(const struct segment *segment, struct value *value, const char *at, const char *end,
	   size_t longest_name)
{
	value->text.at = at;
	value->sort = segment->sort;
	if (segment->sort == VALUE_DECIMAL)
		return take_signed(&at, &value->number) ? at : NULL;
	if (is_open_ended(segment->sort))
		return find_value_end(segment, at, at, end, longest_name);
	if (segment->sort == VALUE_WORD)
		return word_end(at, ' ');
	if (segment->sort == VALUE_HEX)
		return take_hex(&at, &value->number) ? at : NULL;
	return skip_spaces(at);
}

/* Goes back to the last open-ended value before *index that can be longer, and lengthens it. */
static const char *
backtrack(const struct form *form, const struct value *values, size_t *index, const char *end,
	  size_t longest_name)
{
	while (*index) {
		const struct segment *segment = &form->segments[--*index];
		const struct token text = values[*index].text;
		const char *at = is_open_ended(segment->sort)
					 ? find_value_end(segment, text.at, token_end(text) + 1,
							  end, longest_name)
					 : NULL;

		if (at)
			return at;
	}
	return NULL;
}

static inline bool
match_form(struct body *body, struct token text, const struct form *form, bool exactly)
{
	const size_t longest_name = exactly ? COMM_LENGTH : LONG_NAME_LENGTH;
	const char *at = text.at, *const end = token_end(text);

	for (size_t i = 0;; i++) {
		const struct segment *segment = &form->segments[i];

		if (!segment_is_at(segment, at)) {
			at = NULL;
		} else if (segment->sort != VALUE_NONE) {
			at = read_value(segment, &body->values[i], at + segment->length, end,
					longest_name);
		} else {
			at += segment->length;
			if (at == end || (!exactly && *at == ' '))
				break;
			at = NULL;
		}
		if (!at && !(at = backtrack(form, body->values, &i, end, longest_name)))
			return false;
		body->values[i].text.length = (size_t)(at - body->values[i].text.at);
	}
	body->form = form;
	body->names = form->names;
	body->count = form->count;
	body->rest = token_between(at, end);
	return true;
}

__attribute__((flatten)) bool
body_match(struct body *body, struct token text, const struct form *forms, size_t count)
{
	for (int exactly = 1; exactly >= 0; exactly--)
		for (size_t i = 0; i < count; i++)
			if (segment_is_at(forms[i].segments, text.at) &&
			    match_form(body, text, &forms[i], exactly))
				return true;
	return false;
}

static void
start_split(struct body *body, struct token text)
{
	body->form = NULL;
	body->names = body->split_names;
	body->count = 0;
	body->rest = (struct token){ token_end(text), 0 };
}

static void
add_field(struct body *body, struct token name, struct value value)
{
	char *copy = body->split_name_text[body->count];

	memcpy(copy, name.at, name.length);
	copy[name.length] = '\0';
	body->split_names[body->count] = copy;
	body->values[body->count++] = value;
}

/* Returns the name that starts at `at` if `mark` follows it, and otherwise an empty token. */
static struct token
name_at(const char *at, char mark)
{
	size_t length = 0;

	while (length < MAX_FIELD_NAME - 1 && is_name_byte(at[length]))
		length++;
	return (struct token){ at, at[length] == mark && !is_digit(*at) ? length : 0 };
}

/* Returns the first "name=" after a space, or an empty token at `end` if there is none. */
static struct token
next_name(const char *at, const char *end)
{
	while ((at = word_end(at, ' ')) < end) {
		const struct token name = name_at(++at, '=');

		if (name.length)
			return name;
	}
	return (struct token){ end, 0 };
}

/* A thread's name may look like a field, but its id mostly comes next. */
static struct token
name_after_comm(const char *comm, const char *end)
{
	const struct token first = next_name(comm, end);

	for (struct token name = first; name.length && name.at - comm <= COMM_LENGTH + 1;
	     name = next_name(name.at, end))
		if (token_ends(name, "pid"))
			return name;
	return first;
}

/*
 * Reads a value from tracefs's `fields` option, which prints a number as "0x77 (119)" and a string
 * pointer as "(0xffffffff82000000:text)". It returns false if the text is neither.
 */
static bool
read_raw_field(struct token text, struct value *value)
{
	const char *at = text.at + (*text.at == '('), *const end = token_end(text) - 1;
	uint64_t hex, decimal;

	if (!token_ends(text, ")") || *at != '0' || at[1] != 'x' || !take_hex(&at, &hex))
		return false;
	if (*text.at == '(' && take_text(&at, ":")) {
		*value = (struct value){ token_between(at, end), 0, VALUE_TEXT };
		return true;
	}
	*value = (struct value){ token_between(text.at, at), hex, VALUE_HEX };
	if (*text.at == '(')
		return at == end;
	if (!take_text(&at, " ("))
		return false;

	const struct token digits = token_between(at, end);

	if (!take_signed(&at, &decimal) || at != end)
		return false;
	/* A larger number is mostly an address. */
	if (decimal + MAX_ERRNO <= UINT32_MAX)
		*value = (struct value){ digits, decimal, VALUE_DECIMAL };
	return true;
}

static struct value
split_value(struct token name, struct token text)
{
	struct value raw;

	if (token_ends(name, "comm"))
		return (struct value){ text, 0, VALUE_NAME };
	if (read_raw_field(text, &raw))
		return raw;
	if (token_ends(text, " ==>"))
		text.length -= strlen(" ==>");
	else if (token_ends(text, " [ns]"))
		text.length -= strlen(" [ns]");
	else if (token_ends(text, ","))
		text.length--;

	const struct value value = { text, 0, VALUE_TEXT };

	return token_ends(name, "name") ? value : value_as_number(value);
}

void
body_split(struct body *body, struct token text)
{
	const char *const end = token_end(text);
	struct token name = name_at(text.at, '=');

	start_split(body, text);
	if (!name.length && text.length) {
		name = next_name(text.at, end);
		add_field(body, TOKEN("text"),
			  (struct value){ token_between(text.at, name.at - (name.length != 0)), 0,
					  VALUE_TEXT });
	}
	while (name.length) {
		const char *const at = token_end(name) + 1;
		const struct token next = body->count == MAX_FIELDS - 1 ? (struct token){ end, 0 }
					  : token_ends(name, "comm")	? name_after_comm(at, end)
									: next_name(at, end);

		add_field(body, name,
			  split_value(name, token_between(at, next.at - (next.length != 0))));
		name = next;
	}
}

bool
body_split_arguments(struct body *body, struct token text)
{
	const char *at = text.at, *const end = token_end(text) - token_ends(text, ")");

	start_split(body, text);
	while (at < end && body->count < MAX_FIELDS) {
		const struct token name = name_at(at, ':');
		struct value value = { .sort = VALUE_HEX };

		if (!name.length)
			break;
		value.text.at = at = skip_spaces(token_end(name) + 1);
		if (!take_hex(&at, &value.number))
			break;
		value.text = token_between(value.text.at, at);
		add_field(body, name, value);
		take_text(&at, ", ");
	}
	body->rest = token_between(at, end);
	return body->count || at == end;
}

struct value
value_as_number(struct value value)
{
	const char *at = value.text.at, *const end = token_end(value.text);
	const bool hex = token_starts(value.text, "0x");

	if (hex ? take_hex(&at, &value.number) : take_signed(&at, &value.number))
		if (at == end &&
		    (hex || *value.text.at != '0' || value.text.length <= PADDED_DIGITS))
			value.sort = hex ? VALUE_HEX : VALUE_DECIMAL;
	return value;
}

size_t
value_bytes(struct token text, uint8_t *bytes, size_t room)
{
	const char *at = text.at;
	size_t count = 0;
	uint64_t byte;

	if (!token_ends(text, "]") || !take_text(&at, "ARRAY["))
		return 0;
	do {
		if (count == room || !take_hex(&at, &byte))
			return 0;
		bytes[count++] = (uint8_t)byte;
	} while (take_text(&at, ", "));
	return at + 1 == token_end(text) ? count : 0;
}
