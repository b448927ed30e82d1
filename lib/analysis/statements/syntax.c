#include "lib/analysis/statements/syntax.h"

#include "lib/base/put.h"
#include "lib/base/wide.h"

#define MAX_INDEX_DEPTH 16

static void
skip_spaces(const char **at)
{
	while (g_ascii_isspace(**at))
		++*at;
}

static size_t
word_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || text[length] == '_')
		length++;
	return length;
}

size_t
statement_name_length(const char *text)
{
	return g_ascii_islower(*text) || *text == '_' || *text == '$' ? 1 + word_length(text + 1)
								      : 0;
}

static bool
take_integer(const char **at, struct value *value, GString *out)
{
	const bool negative = **at == '-';
	const char *digit = *at + negative;
	const bool hex = digit[0] == '0' && g_ascii_tolower(digit[1]) == 'x';
	const int base = hex ? 16 : 10;
	const char *const first = digit += hex ? 2 : 0;
	uint64_t magnitude = 0;

	for (int worth; (worth = g_ascii_xdigit_value(*digit)) >= 0 && worth < base; digit++) {
		const struct wide next = wide_add(wide_multiply(magnitude, (unsigned)base),
						  wide_of((unsigned)worth, false));

		magnitude = next.low;
		if (next.high || (negative && magnitude > (uint64_t)INT64_MAX + 1))
			return false;
	}
	if (digit == first || word_length(digit))
		return false;
	value->negative = negative && magnitude;
	value->bits = negative ? -magnitude : magnitude;
	if (value->negative)
		g_string_append_c(out, '-');
	append_unsigned(out, magnitude);
	*at = digit;
	return true;
}

static void
append_quoted(GString *out, const char *text, size_t length)
{
	append_literal(out, "\"");
	append_bytes(out, text, length);
	append_literal(out, "\"");
}

static bool
take_string(const char **at, GString *out)
{
	const char *close = **at == '"' ? strchr(*at + 1, '"') : NULL;

	if (!close)
		return false;
	append_bytes(out, *at, (size_t)(close + 1 - *at));
	*at = close + 1;
	return true;
}

static bool
take_constant(const char **at, GString *out)
{
	return take_string(at, out) || take_integer(at, &(struct value){ 0 }, out);
}

static bool
take_name(const char **at, GString *out)
{
	const size_t length = statement_name_length(*at);

	append_bytes(out, *at, length);
	*at += length;
	return length;
}

static bool
take_member(const char **at, GString *out)
{
	const size_t length = statement_name_length(++*at);

	append_literal(out, "[");
	append_quoted(out, *at, length);
	append_literal(out, "]");
	*at += length;
	return length;
}

static bool
take_closing_bracket(const char **at, GString *out)
{
	skip_spaces(at);
	append_literal(out, "]");
	return **at == ']' && ++*at;
}

/* Replaces the variable that `out` ends with, from `start` on, by its value. */
static bool
substitute(GString *out, size_t start, const struct scope *scope)
{
	const char *value = scope->look_up(scope->self, out->str + start);

	if (value)
		g_string_append(g_string_truncate(out, start), value);
	return value;
}

bool
statement_take_variable(const char **at, const struct scope *scope, GString *out)
{
	size_t starts[MAX_INDEX_DEPTH]; /* in `out`, of each variable that is an open index */
	size_t depth = 0;
	bool valid = take_name(at, out);

	while (valid) {
		if (**at == '.') {
			valid = take_member(at, out);
		} else if (**at == '[') {
			++*at;
			skip_spaces(at);
			append_literal(out, "[");
			if (take_constant(at, out)) {
				valid = take_closing_bracket(at, out);
			} else if ((valid = depth < MAX_INDEX_DEPTH)) {
				starts[depth++] = out->len;
				valid = take_name(at, out);
			}
		} else if (depth) {
			valid = substitute(out, starts[--depth], scope) &&
				take_closing_bracket(at, out);
		} else {
			return true;
		}
	}
	return false;
}

static bool
is_at_end(const char **at)
{
	skip_spaces(at);
	return !**at;
}

static bool
parse_constructor(const char *at, struct value *value)
{
	if (!g_ascii_isupper(*at))
		return false;
	append_bytes(value->constructor, at, word_length(at));
	for (at += value->constructor->len; !is_at_end(&at);) {
		append_literal(value->text, " ");
		if (!take_constant(&at, value->text))
			return false;
	}
	return true;
}

static void
clear_value(struct value *value, enum value_kind kind)
{
	value->kind = kind;
	put_done(value->constructor, value->constructor->str);
	put_done(value->text, value->text->str);
}

/* Parses a value. Anything unrecognised is a bare word, as the kernel writes a thread's name. */
static void
parse_value(const char *text, struct value *value)
{
	const char *at = text;

	clear_value(value, *text == '"' ? VALUE_STRING : VALUE_INTEGER);
	if ((take_string(&at, value->text) || take_integer(&at, value, value->text)) &&
	    is_at_end(&at))
		return;
	clear_value(value, VALUE_CONSTRUCTOR);
	if (parse_constructor(text, value))
		return;
	clear_value(value, VALUE_STRING);
	append_quoted(value->text, text, strcspn(text, "\n"));
}

bool
statement_parse(const char *text, const struct scope *scope, GString *variable, struct value *value)
{
	if (*text++ != '#')
		return false;
	skip_spaces(&text);
	put_done(variable, variable->str);
	if (!statement_take_variable(&text, scope, variable))
		return false;
	skip_spaces(&text);
	if (*text++ != '=')
		return false;
	skip_spaces(&text);
	parse_value(text, value);
	return true;
}
