#include "lib/write/tables.h"

#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/write/cells.h"
#include "lib/write/fit.h"
#include "lib/write/prose.h"

#define HEADINGS SIZE_MAX

/* Sets `text` to a cell, or a heading, as people read it. */
static void
render(GString *text, const struct view *view, size_t row, size_t index, bool markdown)
{
	const struct column *column = view_column(view, index);

	g_string_truncate(text, 0);
	if (row == HEADINGS)
		append_safe(text, column->heading, strlen(column->heading));
	else
		cell_append_readable(text, view_cell(view, row, index), column, view->table->hz);
	if (markdown) {
		g_autofree char *plain = g_strdup(text->str);

		append_markdown(g_string_truncate(text, 0), plain);
	}
}

/* Text is flushed to `file` as it grows, or kept in memory if that is NULL. */
struct sink {
	struct outfile *file;
	GError **err;
};

struct grid {
	const struct view *view;
	bool markdown;
	size_t *widths; /* LEFT_OUT for a column that has no room */
	GString *text;
};

static bool
drain_off(const struct sink *sink, GString *out)
{
	return !sink->file || outfile_drain(sink->file, out, sink->err);
}

static void
append_repeated(GString *out, char c, size_t count)
{
	put_done(out, (char *)memset(put_room(out, count), c, count) + count);
}

static void
append_grid_row(GString *out, const struct grid *grid, size_t row)
{
	for (size_t i = 0; i < grid->view->columns->len; i++) {
		const bool left = column_aligns_left(view_column(grid->view, i));

		if (grid->widths[i] == LEFT_OUT)
			continue;
		render(grid->text, grid->view, row, i, grid->markdown);

		const size_t fill = grid->widths[i] - fit_text(grid->text, grid->widths[i]);

		g_string_append(out, !grid->markdown ? (i ? "  " : "") : i ? " | " : "| ");
		append_repeated(out, ' ', left ? 0 : fill);
		append_string(out, grid->text);
		append_repeated(out, ' ', left ? fill : 0);
	}
	while (!grid->markdown && out->len && out->str[out->len - 1] == ' ')
		g_string_truncate(out, out->len - 1);
	g_string_append(out, grid->markdown ? " |\n" : "\n");
}

static void
append_markdown_rule(GString *out, const struct grid *grid)
{
	for (size_t i = 0; i < grid->view->columns->len; i++) {
		g_string_append_c(out, '|');
		append_repeated(out, '-', grid->widths[i] + 1);
		g_string_append_c(out, column_aligns_left(view_column(grid->view, i)) ? '-' : ':');
	}
	append_literal(out, "|\n");
}

static void
append_left_out(GString *out, const struct grid *grid)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < grid->view->columns->len; i++)
		if (grid->widths[i] == LEFT_OUT)
			g_string_append_printf(text, "%s%s",
					       text->len ? ", " : "(columns left out: ",
					       view_column(grid->view, i)->heading);
	if (text->len)
		append_wrapped(out, g_string_append(text, "; a pipe gets them all)")->str, 0,
			       grid->view->width);
}

static void
append_footnotes(GString *out, const struct view *view, bool markdown)
{
	const struct table *table = view->table;

	if (view->rows_left_out) {
		const bool too_many = table->rows_dropped &&
				      table->rows_dropped + table_rows(table) > TABLE_MAX_ROWS;

		g_string_append(out, markdown ? "\n(" : "(");
		append_grouped(out, view->rows_left_out);
		g_string_append(out, markdown	? " more)\n"
				     : too_many ? " more; --top N shows up to 1,000,000)\n"
						: " more; --top 0 shows all)\n");
	}
	if (table->figure)
		g_string_append_printf(out, markdown ? "\n```\n%s```\n" : "\n%s",
				       table->figure->str);
	for (size_t i = 0; i < table->notes->len; i++) {
		if (markdown || i == 0)
			g_string_append_c(out, '\n');
		append_sentences(out, g_ptr_array_index(table->notes, i), 0, view->width, markdown);
	}
}

static bool
append_grid(GString *out, const struct view *view, bool markdown, const struct sink *sink)
{
	g_autofree size_t *widths = g_new0(size_t, view->columns->len + 1);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct grid grid = { view, markdown, widths, text };

	for (size_t row = 0; row <= view->rows->len; row++) {
		for (size_t i = 0; i < view->columns->len; i++) {
			render(text, view, row < view->rows->len ? row : HEADINGS, i, markdown);
			widths[i] = MAX(widths[i], text_width(text->str));
		}
	}
	if (!markdown)
		fit_columns(view, widths);
	append_grid_row(out, &grid, HEADINGS);
	if (markdown)
		append_markdown_rule(out, &grid);
	for (size_t row = 0; row < view->rows->len; row++) {
		append_grid_row(out, &grid, row);
		if (!drain_off(sink, out))
			return false;
	}
	append_left_out(out, &grid);
	append_footnotes(out, view, markdown);
	return true;
}

static void
append_csv_text(GString *out, const char *text)
{
	g_autoptr(GString) safe = g_string_new(NULL);
	const char first = text[strspn(text, " ")];

	/* An apostrophe keeps a spreadsheet from taking the text for a formula. */
	if (first && strchr("=+-@", first))
		g_string_append_c(safe, '\'');
	append_safe(safe, text, strlen(text));
	if (strpbrk(safe->str, "\",;")) {
		g_string_replace(safe, "\"", "\"\"", 0);
		g_string_append_printf(out, "\"%s\"", safe->str);
	} else {
		append_string(out, safe);
	}
}

static GPtrArray *
keys_of(const struct view *view)
{
	GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < view->columns->len; i++)
		g_ptr_array_add(keys,
				table_key(view->table, g_array_index(view->columns, size_t, i)));
	return keys;
}

static bool
append_csv(GString *out, const struct view *view, const struct sink *sink)
{
	g_autoptr(GPtrArray) keys = keys_of(view);

	for (size_t i = 0; i < keys->len; i++) {
		append_csv_text(out, g_ptr_array_index(keys, i));
		g_string_append_c(out, i + 1 < keys->len ? ',' : '\n');
	}
	for (size_t row = 0; row < view->rows->len; row++) {
		for (size_t i = 0; i < keys->len; i++) {
			const struct cell *cell = view_cell(view, row, i);

			if (cell->kind == CELL_TEXT)
				append_csv_text(out, cell->text);
			else if (cell->kind != CELL_NULL)
				cell_append_exact(out, cell, view_column(view, i));
			g_string_append_c(out, i + 1 < keys->len ? ',' : '\n');
		}
		if (!drain_off(sink, out))
			return false;
	}
	return true;
}

static void
append_list(GString *out, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);

	g_string_append_c(out, '[');
	for (char **word = words; *word; word++)
		append_json(g_string_append(out, word == words ? "" : ", "), *word, strlen(*word));
	g_string_append_c(out, ']');
}

static void
append_object(GString *out, const struct view *view, const GPtrArray *keys, size_t row)
{
	g_string_append_c(out, '{');
	for (size_t i = 0; i < keys->len; i++) {
		const struct cell *cell = view_cell(view, row, i);
		const char *key = g_ptr_array_index(keys, i);

		if (i)
			append_literal(out, ", ");
		append_json(out, key, strlen(key));
		append_literal(out, ": ");
		if (cell->kind == CELL_NULL)
			append_literal(out, "null");
		else if (view_column(view, i)->flags & COLUMN_LIST)
			append_list(out, cell->text);
		else if (cell->kind == CELL_TEXT)
			append_json(out, cell->text, strlen(cell->text));
		else
			cell_append_exact(out, cell, view_column(view, i));
	}
	g_string_append_c(out, '}');
}

void
row_append_json(GString *out, const struct view *view, size_t row)
{
	g_autoptr(GPtrArray) keys = keys_of(view);

	append_object(out, view, keys, row);
}

static bool
append_json_array(GString *out, const struct view *view, const struct sink *sink)
{
	g_autoptr(GPtrArray) keys = keys_of(view);

	g_string_append_c(out, '[');
	for (size_t row = 0; row < view->rows->len; row++) {
		g_string_append(out, row ? ",\n  " : "\n  ");
		append_object(out, view, keys, row);
		if (!drain_off(sink, out))
			return false;
	}
	g_string_append(out, view->rows->len ? "\n]\n" : "]\n");
	return true;
}

static bool
append_table(GString *out, const struct view *view, enum table_format format,
	     const struct sink *sink)
{
	if (format == FORMAT_CSV)
		return append_csv(out, view, sink);
	if (format == FORMAT_JSON)
		return append_json_array(out, view, sink);
	return append_grid(out, view, format == FORMAT_MARKDOWN, sink);
}

void
table_append(GString *out, const struct view *view, enum table_format format)
{
	append_table(out, view, format, &(struct sink){ 0 });
}

bool
table_write(struct outfile *file, const struct view *view, enum table_format format, GError **err)
{
	g_autoptr(GString) out = g_string_new(NULL);

	return append_table(out, view, format, &(struct sink){ file, err }) &&
	       outfile_write(file, out->str, out->len, err);
}
