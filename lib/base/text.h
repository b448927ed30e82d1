/*
 * Text from a trace may hold any bytes. These functions make it safe to show, and keep it readable.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Appends valid UTF-8 with nothing that a terminal or XML would act on. Control characters,
 * direction overrides and broken UTF-8 become \xNN.
 */
void append_safe(GString *out, const char *text, size_t length);
/* Returns a copy of the text as append_safe() writes it. */
char *text_safe(const char *text);

/* Appends a JSON string with its quotes. Bytes that are not UTF-8 become the text \xNN. */
void append_json(GString *out, const char *text, size_t length);

/* Appends a number by a printf conversion such as "%.2f", with a full stop in any locale. */
void append_double(GString *out, double value, const char *format);

/* Returns the last of some bytes that has this value, or NULL, as GNU's memrchr() does. */
static inline void *
find_last_byte(const void *bytes, char value, size_t size)
{
	for (const char *at = (const char *)bytes + size; at != bytes;)
		if (*--at == value)
			return (void *)at;
	return NULL;
}

/* Returns the text's length up to `limit` bytes, or less if that would split a character. */
size_t text_length_within(const char *text, size_t limit);

/* Returns the number of terminal columns that safe text takes. */
size_t text_width(const char *safe);

/* Compares names as strcmp() does, but numbers by their values, so that cpu9 precedes cpu10. */
int text_compare_numbered(const char *a, const char *b);

/* Matches text against a shell glob, in which [ may also stand for itself. */
bool text_matches(const char *glob, const char *text);

/* Does the same for a list of globs that ends with NULL. */
static inline bool
text_matches_any(const char *const *globs, const char *text)
{
	while (*globs && !text_matches(*globs, text))
		globs++;
	return *globs;
}

/* Appends an argument for a shell, and quotes it only if that is needed. */
void append_shell_word(GString *out, const char *word);
