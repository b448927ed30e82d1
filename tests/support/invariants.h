/*
 * Every run of the program must keep these invariants, whatever its input. Each function says what
 * is wrong, or returns NULL.
 */
#pragma once

#include <glib.h>

enum output_kind {
	OUTPUT_TEXT,
	OUTPUT_JSON, /* any number of values */
	OUTPUT_XML,
	OUTPUT_BINARY,
};

/* Checks that the text is UTF-8, with no control character but tabs and newlines. */
const char *text_fault(const char *text, size_t length);
/* Checks that the output is well formed for its kind. */
const char *output_fault(const char *bytes, size_t length, enum output_kind kind);
/* Checks standard error against the exit status. `messages` are all of it, and end with a NUL. */
const char *messages_fault(const char *messages, size_t length, int status);
