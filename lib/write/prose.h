/* This module writes sentences as text or as Markdown. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Appends safe text, escaped so that Markdown shows it as it stands. */
void append_markdown(GString *out, const char *safe);
/* Appends any bytes, made safe, as a line of text or of Markdown. */
void append_prose(GString *out, const char *text, bool markdown);
/* Does the same, but as lines that start at `indent` if `width` is a terminal's and not 0. */
void append_sentences(GString *out, const char *text, size_t indent, unsigned width, bool markdown);
