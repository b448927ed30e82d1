#include "lib/analysis/table/compare.h"

#include <math.h>
#include <string.h>

#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/table/view.h"
#include "lib/base/error.h"

#define ABSENT UINT32_MAX

enum side {
	BEFORE,
	AFTER,
	SIDES
};

/* A row or a column of the result, by its place in each table. */
struct pair {
	uint32_t in[SIDES];
	double weight; /* of a row: how much it changed */
};

struct comparison {
	const struct table *tables[SIDES];
	GArray *names, *figures, *rows; /* of struct pair */
};

static struct pair *
pair_at(const GArray *pairs, size_t index)
{
	return &g_array_index(pairs, struct pair, index);
}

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
	return table_get(comparison->tables[side], row->in[side], column->in[side]);
}

static struct pair *
add_pair(GArray *pairs)
{
	g_array_append_vals(pairs, &(struct pair){ .in = { ABSENT, ABSENT } }, 1);
	return pair_at(pairs, pairs->len - 1);
}

/* A counter may have any name, even that of another column. */
static struct pair *
pair_for_column(const struct comparison *comparison, GArray *pairs, enum side side, const char *key)
{
	for (size_t i = 0; i < pairs->len; i++) {
		struct pair *pair = pair_at(pairs, i);

		if (pair->in[side] == ABSENT && strcmp(column_of(comparison, pair)->key, key) == 0)
			return pair;
	}
	return add_pair(pairs);
}

static void
pair_columns(struct comparison *comparison)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		for (uint32_t i = 0; i < comparison->tables[side]->columns->len; i++) {
			const struct column *column = table_column(comparison->tables[side], i);
			GArray *pairs =
				column_is_numeric(column) ? comparison->figures : comparison->names;

			if (column->flags & COLUMN_JOINS || column_is_numeric(column))
				pair_for_column(comparison, pairs, side, column->key)->in[side] = i;
		}
	}
}

/* Returns a small number that two rows share only if all their names are the same. */
static uint32_t
identity_of(const struct comparison *comparison, enum side side, uint32_t row, struct keys *keys)
{
	uint32_t identity = 0;

	for (size_t i = 0; i < comparison->names->len; i++) {
		const struct cell cell =
			cell_of(comparison, side, &(struct pair){ .in = { row, row } },
				pair_at(comparison->names, i));
		const uint32_t name = cell.kind == CELL_NULL   ? 0
				      : cell.kind == CELL_TEXT ? name_for(cell.text)
							       : 1 + key_of_value(keys, cell.whole);

		identity = key_of_value(keys, (uint64_t)identity << 32 | name);
	}
	return identity;
}

/* For each identity, the pairs that still lack a row from after. A link is a place plus 1. */
struct queues {
	GArray *heads;
	uint32_t *next; /* for each pair */
};

static uint32_t *
head_of(const struct queues *queues, uint32_t identity)
{
	if (identity >= queues->heads->len)
		g_array_set_size(queues->heads, identity + 1);
	return &g_array_index(queues->heads, uint32_t, identity);
}

static void
queue_rows_before(struct comparison *comparison, const struct queues *queues, struct keys *keys)
{
	g_autoptr(View) view =
		view_new(comparison->tables[BEFORE], &(struct view_request){ 0 }, NULL);

	g_array_set_size(comparison->rows, view->rows->len);
	for (uint32_t i = view->rows->len; i-- > 0;) {
		const uint32_t row = (uint32_t)g_array_index(view->rows, size_t, i);
		uint32_t *head = head_of(queues, identity_of(comparison, BEFORE, row, keys));

		*pair_at(comparison->rows, i) = (struct pair){ .in = { row, ABSENT } };
		queues->next[i] = *head;
		*head = i + 1;
	}
}

static void
match_rows_after(struct comparison *comparison, const struct queues *queues, struct keys *keys)
{
	g_autoptr(View) view =
		view_new(comparison->tables[AFTER], &(struct view_request){ 0 }, NULL);

	for (size_t i = 0; i < view->rows->len; i++) {
		const uint32_t row = (uint32_t)g_array_index(view->rows, size_t, i);
		uint32_t *head = head_of(queues, identity_of(comparison, AFTER, row, keys));

		if (*head) {
			pair_at(comparison->rows, *head - 1)->in[AFTER] = row;
			*head = queues->next[*head - 1];
		} else {
			add_pair(comparison->rows)->in[AFTER] = row;
		}
	}
}

static void
pair_rows(struct comparison *comparison)
{
	g_auto(Keys) keys = { 0 };
	g_autoptr(GArray) heads = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	g_autofree uint32_t *next = g_new(uint32_t, table_rows(comparison->tables[BEFORE]));
	const struct queues queues = { heads, next };

	queue_rows_before(comparison, &queues, &keys);
	match_rows_after(comparison, &queues, &keys);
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

static struct cell
change_between(struct cell before, struct cell after)
{
	if (before.kind == CELL_NULL || after.kind == CELL_NULL)
		return (struct cell){ .kind = CELL_NULL };

	const struct wide change =
		wide_add(cell_wide(&after), wide_negate_if(cell_wide(&before), true));
	const struct wide size = wide_negate_if(change, wide_is_negative(change));

	if (before.kind == CELL_REAL || after.kind == CELL_REAL || size.high ||
	    size.low > INT64_MAX)
		return (struct cell){ CELL_REAL,
				      .real = (double)(cell_value(&after) - cell_value(&before)) };
	return (struct cell){ CELL_SIGNED, .whole = change.low };
}

static struct cell
change_of(const struct comparison *comparison, const struct pair *row, const struct pair *figure)
{
	static const struct cell nothing = { CELL_UNSIGNED, .whole = 0 };

	return change_between(
		row->in[BEFORE] == ABSENT ? nothing : cell_of(comparison, BEFORE, row, figure),
		row->in[AFTER] == ABSENT ? nothing : cell_of(comparison, AFTER, row, figure));
}

static void
put_largest_changes_first(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->figures->len; i++) {
		const struct pair *figure = pair_at(comparison->figures, i);

		if (g_strcmp0(column_of(comparison, figure)->key,
			      comparison->tables[BEFORE]->sort) != 0)
			continue;
		for (size_t j = 0; j < comparison->rows->len; j++) {
			struct pair *row = pair_at(comparison->rows, j);

			row->weight =
				(double)fabsl(value_or_zero(change_of(comparison, row, figure)));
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
		table_add_column(table, *column_of(comparison, pair_at(comparison->names, i)));
	for (size_t i = 0; i < comparison->figures->len; i++)
		flags_in_use |= column_of(comparison, pair_at(comparison->figures, i))->flags;
	for (size_t i = 0; i < comparison->figures->len; i++) {
		const struct column *figure =
			column_of(comparison, pair_at(comparison->figures, i));

		add_figure(table, figure,
			   flags_in_use & COLUMN_COMPARED ? figure->flags & COLUMN_COMPARED
							  : !(figure->flags & COLUMN_DETAIL));
	}
	return table;
}

static void
put_row(struct table *table, const struct comparison *comparison, const struct pair *row)
{
	for (size_t i = 0; i < comparison->names->len; i++) {
		const struct cell name =
			cell_of(comparison, row->in[BEFORE] != ABSENT ? BEFORE : AFTER, row,
				pair_at(comparison->names, i));

		if (name.kind == CELL_TEXT)
			table_put_name(table, text_intern(name.text));
		else
			table_put(table, name);
	}
	for (size_t i = 0; i < comparison->figures->len; i++) {
		const struct pair *figure = pair_at(comparison->figures, i);
		const struct cell before = cell_of(comparison, BEFORE, row, figure),
				  after = cell_of(comparison, AFTER, row, figure);

		table_put(table, before);
		table_put(table, after);
		table_put(table, change_of(comparison, row, figure));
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
		put_row(table, &comparison, pair_at(rows, i));
	table->lacks_waits = before->lacks_waits || after->lacks_waits;
	table->lacks_time = before->lacks_time || after->lacks_time;
	copy_notes(table, before, after, "Before");
	copy_notes(table, after, before, "After");
	return table;
}
