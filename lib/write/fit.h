/* Fits tables and sentences to a terminal's width. A width of 0 means that there is no terminal. */
#pragma once

#include "lib/analysis/table/view.h"

#define LEFT_OUT SIZE_MAX

/* Narrows the widths of a view's columns to its own. The last ones may become LEFT_OUT. */
void fit_columns(const struct view *view, size_t *widths);
/* Cuts the middle out of safe text that is wider than `width`. Returns the width that it has. */
size_t fit_text(GString *safe, size_t width);
/* Appends any bytes, made safe, as lines that are broken between words and start at `indent`. */
void append_wrapped(GString *out, const char *text, size_t indent, unsigned width);
