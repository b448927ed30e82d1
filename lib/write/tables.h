/* This module writes a view of a table in each output format. */
#pragma once

#include "lib/analysis/table/view.h"
#include "lib/base/outfile.h"

enum table_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
};

/* set_choice() takes these names, which are in the order above. */
#define TABLE_FORMATS "text|csv|json|markdown"

/* Returns whether the format is text or Markdown, which people read. */
static inline bool
format_is_for_people(enum table_format format)
{
	return format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
}

/* Appends the whole view. Text and Markdown end with the table's footnotes. */
void table_append(GString *out, const struct view *view, enum table_format format);
/* Writes the same to a file, without holding all of it in memory. */
bool table_write(struct outfile *file, const struct view *view, enum table_format format,
		 GError **err);
/* Appends one row as a JSON object. */
void row_append_json(GString *out, const struct view *view, size_t row);

/* Appends a cell as people read it: with its unit, and safe to print. */
void cell_append_readable(GString *out, const struct cell *cell, const struct column *column,
			  uint64_t hz);
/* Appends one of the kernel's priorities as "DL", "nice 0", or "RT 80" as chrt(1) takes it. */
void append_priority(GString *out, int64_t number);
/* Returns whether a column's cells are aligned left, as text is. */
bool column_aligns_left(const struct column *column);
/* Appends safe text, escaped so that Markdown shows it as it stands. */
void append_markdown(GString *out, const char *safe);
/* Appends any bytes, made safe, as a line of text or of Markdown. */
void append_prose(GString *out, const char *text, bool markdown);
/* Does the same, but as lines that start at `indent` if `width` is a terminal's and not 0. */
void append_sentences(GString *out, const char *text, size_t indent, unsigned width, bool markdown);
