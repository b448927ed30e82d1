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
