/* A view of a table in each output format. */
#pragma once

#include "lib/analysis/table/view.h"
#include "lib/base/outfile.h"

enum table_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
};

/* For set_choice(), in the order above. */
#define TABLE_FORMATS "text|csv|json|markdown"

static inline bool
format_is_for_people(enum table_format format)
{
	return format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
}

/* Text and Markdown end with the table's notes. */
void table_append(GString *out, const struct view *view, enum table_format format);
/* The same, a piece at a time. */
bool table_write(struct outfile *file, const struct view *view, enum table_format format,
		 GError **err);
/* One row, as a JSON object. */
void row_append_json(GString *out, const struct view *view, size_t row);

/* As people read it, with its unit, and safe to print. */
void cell_append_readable(GString *out, const struct cell *cell, const struct column *column,
			  uint64_t hz);
bool column_aligns_left(const struct column *column);
/* Safe text that Markdown will show as it stands. */
void append_markdown(GString *out, const char *safe);
/* Any bytes, as a line of text or of Markdown. */
void append_prose(GString *out, const char *text, bool markdown);
