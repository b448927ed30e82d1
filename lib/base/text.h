/* Text from a trace is any bytes at all. These make it safe to show, and leave it readable. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Valid UTF-8 with nothing that a terminal or XML would act on: control characters, direction
 * overrides and broken UTF-8 become \xNN.
 */
void append_safe(GString *out, const char *text, size_t length);
char *text_safe(const char *text);

/* A JSON string, quotes included. Bytes that are not UTF-8 become the text \xNN. */
void append_json(GString *out, const char *text, size_t length);

/* `format` is one of printf's conversions, such as "%.2f". The point is a full stop in any locale.
 */
void append_double(GString *out, double value, const char *format);

/* Its length, up to `limit` bytes, and less if that would cut a character in two. */
size_t text_length_within(const char *text, size_t limit);

/* Terminal columns that safe text takes. */
size_t text_width(const char *safe);

/* Shell-style matching, where [ may also stand for itself. */
bool text_matches(const char *glob, const char *text);

/* An argument as a shell must be given it; quoted only if it needs to be. */
void append_shell_word(GString *out, const char *word);
