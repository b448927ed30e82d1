/* These functions give a test tool its command-line words, its output, and a way to fail. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Remembers the command line. Call it before tool_has() or tool_setting(). */
void tool_start(char **argv);
/* Returns whether a word was given, as in `write-tracedat v6 big-endian`. */
bool tool_has(const char *word);
/* Returns what follows `key` in a word such as kernel=6.1, where the key is "kernel=". */
const char *tool_setting(const char *key, const char *otherwise);

/* Writes the bytes to standard output, with no buffer. */
void tool_write(const void *bytes, size_t size);
/* Does the same, in the form of an evtr_sink. */
bool tool_sink(void *unused, const void *bytes, size_t size, GError **err);

/* Prints the message to standard error, and exits with a failure. */
_Noreturn void tool_die(const char *format, ...) G_GNUC_PRINTF(1, 2);
