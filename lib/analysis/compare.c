#include "lib/analysis/compare.h"

#include <math.h>
#include <string.h>

#include "lib/analysis/view.h"
#include "lib/base/error.h"

#define ABSENT SIZE_MAX

enum side {
	BEFORE,
	AFTER,
	SIDES
};

/* A row or a column of the result, by its place in each table. */
struct pair {
	size_t in[SIDES];
	long double weight; /* of a row: how much it changed */
};

struct comparison {
	const struct table *tables[SIDES];
	GArray *names, *figures, *rows; /* of struct pair */
};

static const struct column *
column_of(const struct comparison *comparison, const struct pair *pair)
{
	const enum side side = pair->in[BEFORE] != ABSENT ? BEFORE : AFTER;

	return table_column(comparison->tables[side], pair->in[side]);
}

static struct cell
cell_of(const struct comparison *comparison, enum side side, const struct pair *row,
	const struct pair *column)
{
	if (row->in[side] == ABSENT || column->in[side] == ABSENT)
		return (struct cell){ .kind = CELL_NULL };
	return *table_cell(comparison->tables[side], row->in[side], column->in[side]);
}

/* Puts `place` in the pair that has this key, or in a new one. Takes the key. */
static void
join(GArray *pairs, GHashTable *known, char *key, enum side side, size_t place)
{
	size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(known, key));

	if (!index)
		index = g_array_append_vals(pairs, &(struct pair){ .in = { ABSENT, ABSENT } }, 1)
				->len;
	g_hash_table_insert(known, key, GSIZE_TO_POINTER(index));
	g_array_index(pairs, struct pair, index - 1).in[side] = place;
}

static void
pair_columns(struct comparison *comparison)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (enum side side = BEFORE; side < SIDES; side++) {
		for (size_t i = 0; i < comparison->tables[side]->columns->len; i++) {
			const struct column *column = table_column(comparison->tables[side], i);

			if (column->flags & COLUMN_JOINS || column_is_figure(column))
				join(column_is_figure(column) ? comparison->figures
							      : comparison->names,
				     known, g_strdup(column->key), side, i);
		}
	}
}

/* The row's name, and how many rows before it have had that name. */
static char *
row_key(const struct comparison *comparison, enum side side, size_t row, GHashTable *times_seen)
{
	GString *key = g_string_new(NULL);

	for (size_t i = 0; i < comparison->names->len; i++) {
		const struct cell cell =
			cell_of(comparison, side, &(struct pair){ .in = { row, row } },
				&g_array_index(comparison->names, struct pair, i));

		if (cell.kind == CELL_TEXT)
			g_string_append_printf(key, "%zu:%s", strlen(cell.text), cell.text);
		else
			g_string_append_printf(key, "%d#%" G_GUINT64_FORMAT ";", cell.kind,
					       cell.kind ? cell.whole : 0);
	}

	const size_t times = GPOINTER_TO_SIZE(g_hash_table_lookup(times_seen, key->str));

	g_hash_table_insert(times_seen, g_strdup(key->str), GSIZE_TO_POINTER(times + 1));
	g_string_append_printf(key, "/%zu", times);
	return g_string_free(key, FALSE);
}

static void
pair_rows(struct comparison *comparison)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (enum side side = BEFORE; side < SIDES; side++) {
		g_autoptr(GHashTable) times_seen =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_autoptr(View) view =
			view_new(comparison->tables[side], &(struct view_request){ 0 }, NULL);

		for (size_t i = 0; i < view->rows->len; i++) {
			const size_t row = g_array_index(view->rows, size_t, i);

			join(comparison->rows, known, row_key(comparison, side, row, times_seen),
			     side, row);
		}
	}
}

static int
compare_weights(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

static long double
value_or_zero(struct cell cell)
{
	return cell.kind == CELL_NULL ? 0 : cell_value(&cell);
}

static void
put_largest_changes_first(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->figures->len; i++) {
		const struct pair *figure = &g_array_index(comparison->figures, struct pair, i);

		if (g_strcmp0(column_of(comparison, figure)->key,
			      comparison->tables[BEFORE]->sort) != 0)
			continue;
		for (size_t j = 0; j < comparison->rows->len; j++) {
			struct pair *row = &g_array_index(comparison->rows, struct pair, j);

			row->weight =
				fabsl(value_or_zero(cell_of(comparison, AFTER, row, figure)) -
				      value_or_zero(cell_of(comparison, BEFORE, row, figure)));
		}
		g_array_sort(comparison->rows, compare_weights);
	}
}

static void
add_figure(struct table *table, const struct column *figure, bool shown)
{
	static const char *const parts[] = { "before", "after", "change" };

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		g_autofree char *key = g_strconcat(figure->key, "_", parts[i], NULL);
		g_autofree char *heading =
			i ? g_strdup(parts[i]) : g_strconcat(figure->heading, " before", NULL);

		table_add_column(table,
				 (struct column){ key, heading, figure->type,
						  (shown ? 0 : COLUMN_DETAIL) |
							  (i == SIDES ? COLUMN_SIGNED : 0) });
	}
}

static struct table *
empty_table(const struct comparison *comparison)
{
	struct table *table = table_new(NULL, 0, comparison->tables[BEFORE]->hz);
	unsigned flags_in_use = 0;

	table->compares = true;
	for (size_t i = 0; i < comparison->names->len; i++)
		table_add_column(table, *column_of(comparison, &g_array_index(comparison->names,
									      struct pair, i)));
	for (size_t i = 0; i < comparison->figures->len; i++)
		flags_in_use |=
			column_of(comparison, &g_array_index(comparison->figures, struct pair, i))
				->flags;
	for (size_t i = 0; i < comparison->figures->len; i++) {
		const struct column *figure =
			column_of(comparison, &g_array_index(comparison->figures, struct pair, i));

		add_figure(table, figure,
			   flags_in_use & COLUMN_COMPARED ? figure->flags & COLUMN_COMPARED
							  : !(figure->flags & COLUMN_DETAIL));
	}
	return table;
}

static struct cell
change_between(struct cell before, struct cell after)
{
	if (before.kind == CELL_NULL || after.kind == CELL_NULL)
		return (struct cell){ .kind = CELL_NULL };

	const long double change = cell_value(&after) - cell_value(&before);

	if (before.kind == CELL_REAL || after.kind == CELL_REAL ||
	    fabsl(change) > (long double)INT64_MAX)
		return (struct cell){ CELL_REAL, .real = (double)change };
	return (struct cell){ CELL_SIGNED, .integer = (int64_t)change };
}

static void
put_row(struct table *table, const struct comparison *comparison, const struct pair *row)
{
	static const struct cell nothing = { CELL_UNSIGNED, .whole = 0 };

	for (size_t i = 0; i < comparison->names->len; i++)
		table_put(table, cell_of(comparison, row->in[BEFORE] != ABSENT ? BEFORE : AFTER,
					 row, &g_array_index(comparison->names, struct pair, i)));
	for (size_t i = 0; i < comparison->figures->len; i++) {
		const struct pair *figure = &g_array_index(comparison->figures, struct pair, i);
		const struct cell before = cell_of(comparison, BEFORE, row, figure),
				  after = cell_of(comparison, AFTER, row, figure);

		table_put(table, before);
		table_put(table, after);
		table_put(table, change_between(row->in[BEFORE] == ABSENT ? nothing : before,
						row->in[AFTER] == ABSENT ? nothing : after));
	}
}

static void
copy_notes(struct table *table, const struct table *from, const struct table *other,
	   const char *label)
{
	for (size_t i = 0; i < from->notes->len; i++) {
		const char *note = g_ptr_array_index(from->notes, i);

		if (!g_ptr_array_find_with_equal_func(other->notes, note, g_str_equal, NULL))
			table_note(table, "%s: %s", label, note);
		else if (!g_ptr_array_find_with_equal_func(table->notes, note, g_str_equal, NULL))
			table_note(table, "%s", note);
	}
}

struct table *
table_compare(const struct table *before, const struct table *after, GError **err)
{
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct pair));
	g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(struct pair));
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct pair));
	struct comparison comparison = { { before, after }, names, figures, rows };

	if (!before->hz != !after->hz) {
		error_set(err, ERROR_FAILED,
			  "one trace counts cycles and the other time, so they cannot be compared");
		return NULL;
	}
	pair_columns(&comparison);
	pair_rows(&comparison);
	put_largest_changes_first(&comparison);

	struct table *table = empty_table(&comparison);

	for (size_t i = 0; i < rows->len; i++)
		put_row(table, &comparison, &g_array_index(rows, struct pair, i));
	copy_notes(table, before, after, "Before");
	copy_notes(table, after, before, "After");
	return table;
}
