#include "lib/analysis/table/view.h"

#include <string.h>

#include "lib/base/error.h"

/* Up to this many rows, dropping the others early is quicker than one sort of them all. */
#define SMALL_TOP 4096

struct order {
	const struct cell *cells; /* of the column, unpacked */
	enum column_type type;
	bool descending;
};

static int
compare_cells(const struct cell *a, const struct cell *b, enum column_type type)
{
	if (a->kind == CELL_UNSIGNED && b->kind == CELL_UNSIGNED)
		return (a->whole > b->whole) - (a->whole < b->whole);
	if (a->kind != CELL_TEXT)
		return cell_compare(a, b);
	if (type == COLUMN_ID && strlen(a->text) != strlen(b->text))
		return strlen(a->text) < strlen(b->text) ? -1 : 1;
	return strcmp(a->text, b->text);
}

/* Orders rows by their cells. Null cells come last in both directions. */
static int
compare_rows(const void *left, const void *right, void *data)
{
	const struct order *order = data;
	const struct cell *a = &order->cells[*(const size_t *)left];
	const struct cell *b = &order->cells[*(const size_t *)right];

	if (a->kind == CELL_NULL || b->kind == CELL_NULL)
		return (a->kind == CELL_NULL) - (b->kind == CELL_NULL);
	return compare_cells(order->descending ? b : a, order->descending ? a : b, order->type);
}

static bool
largest_comes_first(const struct column *column)
{
	return column_is_numeric(column) || column->type == COLUMN_FLAG;
}

/* Drops rows that are not among the first `top`. Most cost one comparison, and no sorting. */
static void
drop_later_rows(GArray *rows, size_t top, struct order *order)
{
	g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(size_t));
	bool has_top = false;

	for (guint i = 0; i < rows->len; i++) {
		const size_t *row = &g_array_index(rows, size_t, i);

		if (has_top && compare_rows(row, &g_array_index(kept, size_t, top - 1), order) >= 0)
			continue;
		if (g_array_append_vals(kept, row, 1)->len < 2 * top)
			continue;
		g_array_sort_with_data(kept, compare_rows, order);
		g_array_set_size(kept, (guint)top);
		has_top = true;
	}
	g_array_append_vals(g_array_set_size(rows, 0), kept->data, kept->len);
}

/*
 * The sort is stable, so ties stay in the table's order. Rows past `top`, unless it is 0, may go.
 */
static bool
sort_rows(struct view *view, const char *request, size_t top, GError **err)
{
	const bool ascending = g_str_has_suffix(request, ":asc");
	const bool descending = g_str_has_suffix(request, ":desc");
	g_autofree char *key = g_strdup(request);
	size_t index;

	if (ascending || descending)
		*strrchr(key, ':') = '\0';
	if (!table_find(view->table, key, "--sort", &index, err))
		return false;

	const struct column *column = table_column(view->table, index);
	const size_t rows = table_rows(view->table);
	g_autofree struct cell *cells = g_new(struct cell, rows);
	struct order order = { cells, column->type,
			       descending || (!ascending && largest_comes_first(column)) };

	view->sorted_by = index;
	for (size_t row = 0; row < rows; row++)
		cells[row] = table_get(view->table, row, index);
	if (top && top <= SMALL_TOP)
		drop_later_rows(view->rows, top, &order);
	g_array_sort_with_data(view->rows, compare_rows, &order);
	return true;
}

static bool
is_usual(const struct table *table, size_t column, const struct view_request *request)
{
	size_t sorted_by;

	if (!request->for_people || request->columns)
		return true;
	if (request->sort && table_find(table, request->sort, "", &sorted_by, NULL) &&
	    sorted_by == column)
		return true;
	return !(table_column(table, column)->flags & COLUMN_DETAIL) &&
	       !table_column_is_blank(table, column);
}

static bool
choose_columns(struct view *view, const struct view_request *request, GError **err)
{
	size_t column;

	if (!request->columns || strcmp(request->columns, "all") == 0) {
		for (column = 0; column < view->table->columns->len; column++)
			if (is_usual(view->table, column, request))
				g_array_append_val(view->columns, column);
		return true;
	}

	g_auto(GStrv) keys = g_strsplit(request->columns, ",", 0);

	for (char **key = keys; *key; key++) {
		if (table_find_after(view->table, g_strstrip(*key), &column))
			g_array_append_vals(view->columns,
					    (size_t[]){ column - 1, column, column + 1 }, 3);
		else if (table_find(view->table, *key, "--columns", &column, err))
			g_array_append_val(view->columns, column);
		else
			return false;
	}
	return *keys || misuse(err, "--columns needs at least one column");
}

/* Returns 0 for all rows. */
static size_t
top_of(const struct view_request *request)
{
	const unsigned usual = request->for_people ? ROWS_FOR_PEOPLE : 0;

	return request->top == TOP_UNSET ? usual : request->top;
}

/* The rows are chosen even if the sort fails. */
static bool
choose_rows(struct view *view, const struct view_request *request, GError **err)
{
	const char *sort = request->sort ? request->sort : view->table->sort;
	const size_t top = top_of(request);

	for (size_t row = 0; row < table_rows(view->table); row++)
		if (!request->rows || request->rows[row])
			g_array_append_val(view->rows, row);

	const size_t candidates = view->rows->len;
	const bool sorted = !sort || sort_rows(view, sort, top, err);

	if (top && top < view->rows->len)
		g_array_set_size(view->rows, (guint)top);
	view->rows_left_out = view->table->rows_dropped + candidates - view->rows->len;
	return sorted;
}

struct view *
view_new(const struct table *table, const struct view_request *request, GError **err)
{
	g_autoptr(View) view = g_new0(struct view, 1);

	view->table = table;
	view->sorted_by = SIZE_MAX;
	view->width = request->width;
	view->keeps_columns = request->columns != NULL;
	view->rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	view->columns = g_array_new(FALSE, FALSE, sizeof(size_t));
	if (!choose_rows(view, request, err) || !choose_columns(view, request, err))
		return NULL;
	return g_steal_pointer(&view);
}

bool
view_limit_rows(struct table *table, const struct view_request *request, const char *path,
		GError **err)
{
	const size_t top = request ? top_of(request) : 0;

	if (!top || top > TABLE_MAX_ROWS)
		return table_rows(table) <= TABLE_MAX_ROWS ||
		       fail(err, "%s: over a million rows; %s", path,
			    request ? "ask for fewer with --top N, or for a shorter time with -i"
				    : "all are needed here, so ask for a shorter time with -i");
	/* Rows are dropped in bulk, so that those that stay are seldom sorted again. */
	if (table_rows(table) < (top <= SMALL_TOP ? 16 * top + 1024 : TABLE_MAX_ROWS + top / 4))
		return true;

	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	/* An unknown column is left to view_new(), as it may be `trace`, which is added last. */
	choose_rows(&(struct view){ .table = table, .rows = rows }, request, NULL);
	table_keep_rows(table, rows);
	return true;
}

void
view_free(struct view *view)
{
	g_array_unref(view->rows);
	g_array_unref(view->columns);
	g_free(view);
}
