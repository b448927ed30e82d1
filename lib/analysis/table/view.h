/* Which rows and columns of a table are shown, and in what order. */
#pragma once

#include "lib/analysis/table/table.h"

#define TOP_UNSET UINT_MAX
#define ROWS_FOR_PEOPLE 20

struct view_request {
	const char *sort;    /* KEY, KEY:asc or KEY:desc; NULL for the table's own */
	const char *columns; /* keys between commas, or "all"; NULL for the usual ones */
	unsigned top;	     /* 0 for all rows; TOP_UNSET for the usual number */
	bool for_people;     /* so the usual is a few rows, and no detail */
	unsigned width;	     /* of the terminal that text is to fit; 0 if there is none */
	const bool *rows;    /* for each, whether it may be shown; NULL if all may */
};

typedef struct view {
	const struct table *table;
	GArray *rows, *columns; /* of size_t */
	size_t rows_left_out;
	size_t sorted_by;   /* a column of the table, or SIZE_MAX */
	unsigned width;	    /* as requested */
	bool keeps_columns; /* the user chose them, so none gives way to that width */
} View;

/* Sorts and selects a table's rows and columns. The table must outlive the view. */
struct view *view_new(const struct table *table, const struct view_request *request, GError **err);
/* Frees the view. */
void view_free(struct view *view);

/*
 * Bounds a table that is being filled; call it after each row. It drops rows that the request
 * cannot show, and fails if more than TABLE_MAX_ROWS must stay. With no request, all must stay.
 */
bool view_limit_rows(struct table *table, const struct view_request *request, const char *path,
		     GError **err);

/* Returns the description of one of the view's columns. */
static inline const struct column *
view_column(const struct view *view, size_t index)
{
	return table_column(view->table, g_array_index(view->columns, size_t, index));
}

/* Gives a cell by its place in the view, as table_cell() does. */
#define view_cell(view, row, column)                                                               \
	table_cell((view)->table, g_array_index((view)->rows, size_t, row),                        \
		   g_array_index((view)->columns, size_t, column))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)
