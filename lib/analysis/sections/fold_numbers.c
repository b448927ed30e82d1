#include "lib/analysis/sections/fold_numbers.h"

#include <glib.h>
#include <stdbool.h>

/* A shorter word of hexadecimal digits, such as "a2dp" or "e1000", is likely to be a name. */
#define MIN_HASH_LENGTH 8

/* Numbers are short, and strspn() would spend longer on making its table. */
static size_t
count_digits(const char *text, GAsciiType sort)
{
	size_t count = 0;

	while (g_ascii_table[(guchar)text[count]] & sort)
		count++;
	return count;
}

/* Returns the length of the number that starts here, or 0. */
static size_t
number_length(const char *text, bool starts_word)
{
	if (text[0] == '0' && text[1] == 'x' && g_ascii_isxdigit(text[2]))
		return 2 + count_digits(text + 2, G_ASCII_XDIGIT);

	const size_t hex = starts_word ? count_digits(text, G_ASCII_XDIGIT) : 0;

	if (hex >= MIN_HASH_LENGTH && !g_ascii_isalnum(text[hex]))
		return hex;
	return count_digits(text, G_ASCII_DIGIT);
}

void
fold_numbers(const char *name, char *folded)
{
	for (const char *at = name; *at;) {
		const size_t length =
			g_ascii_isxdigit(*at)
				? number_length(at, at == name || !g_ascii_isalnum(at[-1]))
				: 0;

		*folded++ = (char)(length ? '*' : *at);
		at += MAX(length, 1);
	}
	*folded = '\0';
}
