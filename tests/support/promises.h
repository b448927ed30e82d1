/* What the program promises of every run, whatever its input. */
#pragma once

#include <glib.h>

enum output_kind {
	OUTPUT_TEXT,
	OUTPUT_JSON, /* any number of values */
	OUTPUT_XML,
	OUTPUT_BINARY,
};

/* Each of these says what is wrong, or gives NULL. */

/* Text is UTF-8, with no control character but tabs and newlines. */
const char *text_fault(const char *text, size_t length);
const char *output_fault(const char *bytes, size_t length, enum output_kind kind);
/* `messages` are all of standard error, and end with a NUL. */
const char *messages_fault(const char *messages, size_t length, int status);
