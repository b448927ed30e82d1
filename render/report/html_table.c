/*
 * A page cannot hold every row, and yet its reader may sort by any column. So a long table keeps
 * the leading rows of each numeric column, and whichever they sort by, the top is the true one.
 */
#include "render/report/html.h"

#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/write/tables.h"

#define MAX_TABLE_BYTES 40000
#define MAX_CELL_BYTES 80
/* A table is kept whole if it has at most ROWS_PER_LEADER rows for each leading row. */
#define MOST_LEADERS 16
#define ROWS_PER_LEADER 4

static void
note_places(size_t *best, const struct view *view, size_t rows_per_place)
{
	for (size_t i = 0; i < view->rows->len; i++) {
		size_t *row = &best[g_array_index(view->rows, size_t, i)];

		*row = MIN(*row, i / rows_per_place);
	}
}

/* Returns each row's best rank in any column, from 0. */
static size_t *
best_places(const struct view *all)
{
	size_t *best = g_new(size_t, all->rows->len + 1);

	memset(best, 0xff, all->rows->len * sizeof(*best));
	note_places(best, all, ROWS_PER_LEADER);
	for (size_t i = 0; i < all->columns->len; i++) {
		if (!column_is_numeric(view_column(all, i)))
			continue;

		const struct view_request request = { .sort = view_column(all, i)->key,
						      .top = MOST_LEADERS };
		g_autoptr(View) sorted = view_new(all->table, &request, NULL);

		if (sorted)
			note_places(best, sorted, 1);
	}
	return best;
}

static const char *
class_of(const struct column *column)
{
	return column_aligns_left(column) ? " class=\"text\"" : "";
}

static void
append_headings(GString *out, const struct view *view)
{
	append_literal(out, "<thead><tr>");
	for (size_t i = 0; i < view->columns->len; i++) {
		const struct column *column = view_column(view, i);

		g_string_append_printf(out, "<th%s%s%s>", class_of(column),
				       column_is_numeric(column) ? " data-figure" : "",
				       g_strcmp0(view->table->sort, column->key) == 0 &&
						       column_is_numeric(column)
					       ? " aria-sort=\"descending\""
					       : "");
		append_html(out, column->heading, MAX_CELL_BYTES);
		append_literal(out, "</th>");
	}
	append_literal(out, "</tr></thead>\n");
}

/* `data-v` is the value to sort by, and is empty if that is unknown. */
static void
append_cell(GString *out, const struct cell *cell, const struct column *column, uint64_t hz)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_append_printf(out, "<td%s", class_of(column));
	if (cell->kind == CELL_NULL) {
		append_literal(out, " data-v");
	} else if (cell->kind != CELL_TEXT) {
		append_literal(out, " data-v=\"");
		append_double(out, (double)cell_value(cell),
			      cell->kind == CELL_REAL ? "%.6g" : "%.0f");
		g_string_append_c(out, '"');
	}
	g_string_append_c(out, '>');
	cell_append_readable(text, cell, column, hz);
	append_html(out, text->str, MAX_CELL_BYTES);
}

/* Appends the rows that rank among the first `leaders`, and returns their number. */
static size_t
append_rows(GString *out, const struct view *all, const size_t *best, size_t leaders)
{
	size_t count = 0;

	for (size_t row = 0; row < all->rows->len; row++) {
		if (best[g_array_index(all->rows, size_t, row)] >= leaders)
			continue;
		append_literal(out, "<tr>");
		for (size_t i = 0; i < all->columns->len; i++)
			append_cell(out, view_cell(all, row, i), view_column(all, i),
				    all->table->hz);
		g_string_append_c(out, '\n');
		count++;
	}
	return count;
}

static void
append_omission(GString *out, size_t shown, size_t all, size_t leaders)
{
	g_string_append_printf(out, "<p class=\"note\">%zu of ", shown);
	append_grouped(out, all);
	g_string_append_printf(out,
			       " rows, among them the %zu largest in each column. "
			       "<code>stats</code> has them all.</p>\n",
			       leaders);
}

void
append_html_table(GString *out, const struct view *all)
{
	g_autofree size_t *best = best_places(all);
	g_autoptr(GString) rows = g_string_new(NULL);
	size_t leaders = MOST_LEADERS, shown = append_rows(rows, all, best, leaders);

	while (rows->len > MAX_TABLE_BYTES && leaders > 1)
		shown = append_rows(g_string_truncate(rows, 0), all, best, leaders /= 2);
	append_literal(out, "<div class=\"table\"><table>\n");
	append_headings(out, all);
	g_string_append_printf(out, "<tbody>\n%s</tbody></table></div>\n", rows->str);
	if (shown < all->rows->len)
		append_omission(out, shown, all->rows->len, leaders);
	for (size_t i = 0; i < all->table->notes->len; i++)
		append_element(out, "<p class=\"note\">", all->table->notes->pdata[i], "</p>\n");
}
