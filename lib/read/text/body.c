#include "lib/read/text/body.h"

#include "lib/trace/fields.h"

#define COMM_LENGTH 15
/* Room for a name as an ARRAY[], or one that grew when the file was re-encoded. */
#define LONG_NAME_LENGTH 80
/* CPU numbers are padded with zeros to this; a longer number that starts with one is hex. */
#define PADDED_DIGITS 3
#define MAX_ERRNO 4095

static bool
is_name_byte(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

/* Of the "name=" that ends just before `end`. */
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
		struct piece *piece = &form->pieces[form->count];
		const char *end = strchrnul(at, '%');

		g_assert(form->count < MAX_PIECES && end - at <= SCAN_WIDTH);
		piece->length = (unsigned)(end - at);
		piece->bits = (1U << piece->length) - 1;
		memcpy(&piece->text, at, piece->length);
		memset(&piece->first, *at, sizeof(piece->first));
		if (!*end)
			break;
		piece->sort = (enum value_sort)end[1];
		form->names[form->count] =
			listed ? text_intern(listed[form->count]) : name_before(at, end);
		at = end + 2;
	}
	form->meaning = meaning_bind(event, form->names, form->count);
}

static inline bool
piece_is_at(const struct piece *piece, const char *at)
{
	return (block_bits(block_at(at) == piece->text) & piece->bits) == piece->bits;
}

static inline bool
is_open_ended(enum value_sort sort)
{
	return sort == VALUE_NAME || sort == VALUE_TEXT || sort == VALUE_HEX_LIST;
}

/* Ends a value, no sooner than `from`, where the next piece's text is; NULL if it is nowhere. */
static inline const char *
find_value_end(const struct piece *piece, const char *begin, const char *from, const char *end,
	       size_t longest_name)
{
	const struct piece *next = piece + 1;

	if (!next->length)
		return from <= end ? end : NULL;
	if (piece->sort == VALUE_NAME && (size_t)(end - begin) > longest_name)
		end = begin + longest_name;
	for (; from <= end; from += SCAN_WIDTH)
		for (unsigned bits = block_bits(block_at(from) == next->first); bits;
		     bits &= bits - 1) {
			const char *at = from + __builtin_ctz(bits);

			if (piece_is_at(next, at))
				return at <= end ? at : NULL;
		}
	return NULL;
}

/* Past the value; NULL if it is not there. */
static inline const char *
read_value(const struct piece *piece, struct value *value, const char *at, const char *end,
	   size_t longest_name)
{
	value->text.at = at;
	value->sort = piece->sort;
	if (piece->sort == VALUE_DECIMAL)
		return take_signed(&at, &value->number) ? at : NULL;
	if (is_open_ended(piece->sort))
		return find_value_end(piece, at, at, end, longest_name);
	if (piece->sort == VALUE_WORD)
		return word_end(at, ' ');
	if (piece->sort == VALUE_HEX)
		return take_hex(&at, &value->number) ? at : NULL;
	return skip_spaces(at);
}

/* Lengthens the last open-ended value before *index that can be, and goes back to it. */
static const char *
backtrack(const struct form *form, const struct value *values, size_t *index, const char *end,
	  size_t longest_name)
{
	while (*index) {
		const struct piece *piece = &form->pieces[--*index];
		const struct token text = values[*index].text;
		const char *at = is_open_ended(piece->sort)
					 ? find_value_end(piece, text.at, token_end(text) + 1, end,
							  longest_name)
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
		const struct piece *piece = &form->pieces[i];

		if (!piece_is_at(piece, at)) {
			at = NULL;
		} else if (piece->sort != VALUE_NONE) {
			at = read_value(piece, &body->values[i], at + piece->length, end,
					longest_name);
		} else {
			at += piece->length;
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
			if (piece_is_at(forms[i].pieces, text.at) &&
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

/* The name that starts at `at`, if `mark` follows it; else empty. */
static struct token
name_at(const char *at, char mark)
{
	size_t length = 0;

	while (length < MAX_FIELD_NAME - 1 && is_name_byte(at[length]))
		length++;
	return (struct token){ at, at[length] == mark && !is_digit(*at) ? length : 0 };
}

/* The first "name=" after a space; empty, and at `end`, if there is none. */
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
 * tracefs's `fields` option prints a number as "0x77 (119)", and a string that the event points to
 * as "(0xffffffff82000000:text)". False if the text is neither.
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
