/* What every test tool needs: its words, its output, and a way to give up. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Comes before any question about the words. */
void tool_start(char **argv);
/* Whether a word was given, as in `write-tracedat v6 big-endian`. */
bool tool_has(const char *word);
/* What follows `key` in a word such as kernel=6.1, where the key is "kernel=". */
const char *tool_setting(const char *key, const char *otherwise);

/* To standard output, with no buffer. */
void tool_write(const void *bytes, size_t size);
/* The same as an evtr_sink. */
bool tool_sink(void *unused, const void *bytes, size_t size, GError **err);

_Noreturn void tool_die(const char *format, ...) G_GNUC_PRINTF(1, 2);
