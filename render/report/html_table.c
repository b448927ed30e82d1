/*
 * A page cannot hold every row, and yet its reader may sort by any column. So a long table keeps
 * the leading rows of each numeric column, and whichever they sort by, the top is the true one.
 */
#include "render/report/html.h"

#include <math.h>

#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/write/cells.h"
#include "lib/write/changes_text.h"
#include "lib/write/tables.h"

#define MAX_TABLE_BYTES 40000
#define MAX_CELL_BYTES 80
/* A table is kept whole if it has at most ROWS_PER_LEADER rows for each leading row. */
#define MOST_LEADERS 16
#define ROWS_PER_LEADER 4
/* A change is marked if it is at least this much of the largest in its column. */
#define MARKED_PART 0.5
/* page.css shows at most this many rows at a time. */
#define ROWS_IN_SIGHT 20

static void
note_places(size_t *best, const struct view *view, size_t rows_per_place)
{
	for (size_t i = 0; i < view->rows->len; i++) {
		size_t *row = &best[g_array_index(view->rows, size_t, i)];

		*row = MIN(*row, i / rows_per_place);
	}
}

static void
note_sorted(size_t *best, const struct view *all, const char *sort)
{
	g_autoptr(View) sorted = view_new(
		all->table, &(struct view_request){ .sort = sort, .top = MOST_LEADERS }, NULL);

	if (sorted)
		note_places(best, sorted, 1);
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

		note_sorted(best, all, view_column(all, i)->key);
		if (view_column(all, i)->flags & COLUMN_SIGNED) {
			g_autofree char *rising =
				g_strconcat(view_column(all, i)->key, ":asc", NULL);

			note_sorted(best, all, rising);
		}
	}
	return best;
}

/* A table, as it is being written. */
struct html_table {
	const struct view *all;
	const GPtrArray *moments;
	size_t *best;	    /* for each row */
	size_t name_column; /* which stays in sight when the table is scrolled sideways */
	double *marked;	    /* for each column, the least change that is marked */
};

static size_t
find_name_column(const struct view *view)
{
	for (size_t i = 0; i < view->columns->len; i++)
		if (strcmp(view_column(view, i)->key, "name") == 0)
			return i;
	return 0;
}

static double
size_of_change(const struct cell *cell)
{
	return cell->kind == CELL_NULL ? 0 : fabs((double)cell_value(cell));
}

static double *
find_marked(const struct view *view)
{
	double *marked = g_new0(double, view->columns->len);

	for (size_t i = 0; i < view->columns->len; i++)
		for (size_t row = 0;
		     view_column(view, i)->flags & COLUMN_SIGNED && row < view->rows->len; row++)
			marked[i] = fmax(marked[i],
					 MARKED_PART * size_of_change(view_cell(view, row, i)));
	return marked;
}

static const char *
class_of(const struct html_table *table, size_t column)
{
	return column == table->name_column			     ? " class=\"text name\""
	       : column_aligns_left(view_column(table->all, column)) ? " class=\"text\""
								     : "";
}

static void
append_headings(GString *out, const struct html_table *table)
{
	const struct view *view = table->all;

	append_literal(out, "<thead><tr>");
	for (size_t i = 0; i < view->columns->len; i++) {
		const struct column *column = view_column(view, i);

		g_string_append_printf(out, "<th%s%s%s>", class_of(table, i),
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

/* A change follows its figure before and after, and is also given as a share of the first. */
static void
append_change(GString *out, const struct html_table *table, size_t row, size_t column,
	      const char *text)
{
	const struct cell change = *view_cell(table->all, row, column);
	const bool is_marked =
		size_of_change(&change) > 0 && size_of_change(&change) >= table->marked[column];
	g_autofree char *share =
		view_column(table->all, column)->type == COLUMN_PERCENT
			? NULL
			: change_share_text(*view_cell(table->all, row, column - 2),
					    *view_cell(table->all, row, column - 1));

	append_element(out, is_marked ? "<mark>" : "", text, is_marked ? "</mark>" : "");
	if (share && change.kind != CELL_NULL && table->all->table->compares)
		append_element(out, " <small>", share, "</small>");
}

/* `data-v` is the value to sort by, and is empty if that is unknown. */
static void
append_cell(GString *out, const struct html_table *table, size_t row, size_t index)
{
	const struct cell cell = *view_cell(table->all, row, index);
	const struct column *column = view_column(table->all, index);
	const struct moment *moment =
		table->moments && !index
			? table->moments->pdata[g_array_index(table->all->rows, size_t, row)]
			: NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_append_printf(out, "<td%s", class_of(table, index));
	if (cell.kind == CELL_NULL) {
		append_literal(out, " data-v");
	} else if (cell.kind != CELL_TEXT) {
		append_literal(out, " data-v=\"");
		append_double(out, (double)cell_value(&cell),
			      cell.kind == CELL_REAL ? "%.6g" : "%.0f");
		g_string_append_c(out, '"');
	}
	g_string_append_c(out, '>');
	cell_append_readable(text, &cell, column, table->all->table->hz);
	if (moment)
		append_link_to(out, moment);
	if (column->flags & COLUMN_SIGNED && index >= 2)
		append_change(out, table, row, index, text->str);
	else
		append_html(out, text->str, MAX_CELL_BYTES);
	if (moment)
		append_literal(out, "</a>");
}

/* Appends the rows that rank among the first `leaders`, and returns their number. */
static size_t
append_rows(GString *out, const struct html_table *table, size_t leaders)
{
	const struct view *all = table->all;
	size_t count = 0;

	for (size_t row = 0; row < all->rows->len; row++) {
		if (table->best[g_array_index(all->rows, size_t, row)] >= leaders)
			continue;
		append_literal(out, "<tr>");
		for (size_t i = 0; i < all->columns->len; i++)
			append_cell(out, table, row, i);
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
append_html_table(GString *out, const struct view *all, const GPtrArray *moments)
{
	g_autofree size_t *best = best_places(all);
	g_autofree double *marked = find_marked(all);
	const struct html_table table = { all, moments, best, find_name_column(all), marked };
	g_autoptr(GString) rows = g_string_new(NULL);
	size_t leaders = MOST_LEADERS, shown = append_rows(rows, &table, leaders);

	while (rows->len > MAX_TABLE_BYTES && leaders > 1)
		shown = append_rows(g_string_truncate(rows, 0), &table, leaders /= 2);
	append_literal(out, "<div class=\"table\"><table>\n");
	append_headings(out, &table);
	g_string_append_printf(out, "<tbody>\n%s</tbody></table></div>\n", rows->str);
	if (shown < all->rows->len)
		append_omission(out, shown, all->rows->len, leaders);
	else if (shown > ROWS_IN_SIGHT)
		g_string_append_printf(out, "<p class=\"note\">%zu rows.</p>\n", shown);
	for (size_t i = 0; i < all->table->notes->len; i++)
		append_element(out, "<p class=\"note\">", all->table->notes->pdata[i], "</p>\n");
}
