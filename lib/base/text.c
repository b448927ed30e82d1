#include "lib/base/text.h"

#include <fnmatch.h>

#include "lib/base/put.h"

static bool
is_printable_ascii(char c)
{
	return (unsigned char)(c - ' ') <= '~' - ' ';
}

/* Controls, line separators and marks of direction act on a terminal, and XML bars the last two. */
static bool
needs_escape(gunichar c)
{
	return g_unichar_iscntrl(c) || c == 0x061c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfffe ||
	       c == 0xffff;
}

/* Returns the length of the character that starts `text`, or 0 if that is not UTF-8. */
static size_t
decode(const char *text, size_t length, gunichar *c)
{
	*c = *text ? g_utf8_get_char_validated(text, (gssize)length) : 0;
	return *c > 0x10ffff ? 0 : (size_t)(g_utf8_next_char(text) - text);
}

void
append_safe(GString *out, const char *text, size_t length)
{
	const char *const end = text + length;

	while (text < end) {
		char *to = put_room(out, (size_t)(end - text));

		while (text < end && is_printable_ascii(*text))
			*to++ = *text++;
		put_done(out, to);
		if (text == end)
			break;

		gunichar c;
		const size_t size = decode(text, (size_t)(end - text), &c);

		if (size && !needs_escape(c)) {
			append_bytes(out, text, size);
			text += size;
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

char *
text_safe(const char *text)
{
	GString *out = g_string_new(NULL);

	append_safe(out, text, strlen(text));
	return g_string_free(out, FALSE);
}

void
append_json(GString *out, const char *text, size_t length)
{
	const char *const end = text + length;

	g_string_append_c(out, '"');
	while (text < end) {
		char *to = put_room(out, (size_t)(end - text));

		while (text < end && is_printable_ascii(*text) && *text != '"' && *text != '\\')
			*to++ = *text++;
		put_done(out, to);
		if (text == end)
			break;

		gunichar c;
		const size_t size = decode(text, (size_t)(end - text), &c);

		if (!size)
			g_string_append_printf(out, "\\\\x%02x", (unsigned char)*text);
		else if (c == '"' || c == '\\')
			append_bytes(out, (const char[]){ '\\', *text }, 2);
		else if (needs_escape(c))
			g_string_append_printf(out, "\\u%04x", c);
		else
			append_bytes(out, text, size);
		text += MAX(size, 1);
	}
	g_string_append_c(out, '"');
}

void
append_double(GString *out, double value, const char *format)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append(out, g_ascii_formatd(digits, sizeof(digits), format, value));
}

size_t
text_length_within(const char *text, size_t limit)
{
	const size_t length = strnlen(text, limit);
	const char *last = text[length] ? g_utf8_find_prev_char(text, text + length) : NULL;

	return last && g_utf8_next_char(last) > text + length ? (size_t)(last - text) : length;
}

size_t
text_width(const char *safe)
{
	size_t width = 0;

	for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
		const gunichar c = is_printable_ascii(*at) ? 0 : g_utf8_get_char(at);

		if (c && g_unichar_iswide(c))
			width += 2;
		else if (!c || !g_unichar_iszerowidth(c))
			width++;
	}
	return width;
}

int
text_compare_numbered(const char *a, const char *b)
{
	while (*a && *b) {
		const size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
		const size_t length = a_digits && b_digits ? a_digits : 1;

		if (a_digits && b_digits && a_digits != b_digits)
			return a_digits < b_digits ? -1 : 1;
		if (memcmp(a, b, length) != 0)
			break;
		a += length;
		b += length;
	}
	return strcmp(a, b);
}

bool
text_matches(const char *glob, const char *text)
{
	const bool matches = fnmatch(glob, text, 0) == 0;

	if (matches || !strchr(glob, '['))
		return matches;

	g_autoptr(GString) literal = g_string_new(glob);

	g_string_replace(literal, "[", "\\[", 0);
	return fnmatch(literal->str, text, 0) == 0;
}

void
append_shell_word(GString *out, const char *word)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		g_string_append(out, word);
		return;
	}

	g_autofree char *quoted = g_shell_quote(word);

	append_safe(out, quoted, strlen(quoted));
}
