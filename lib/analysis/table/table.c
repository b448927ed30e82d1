#include "lib/analysis/table/table.h"

#include <string.h>

#include "lib/base/error.h"

static void
clear_cells(void *self)
{
	struct column_cells *cells = self;

	packed_clear(&cells->kinds);
	packed_clear(&cells->values);
}

static GArray *
cells_new(void)
{
	GArray *cells = g_array_new(FALSE, TRUE, sizeof(struct column_cells));

	g_array_set_clear_func(cells, clear_cells);
	return cells;
}

struct table *
table_new(const struct column *columns, size_t count, uint64_t hz)
{
	struct table *table = g_new0(struct table, 1);

	table->hz = hz;
	table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
	table->cells = cells_new();
	table->notes = g_ptr_array_new_with_free_func(g_free);
	table->headings = g_string_chunk_new(256);
	table->texts = g_string_chunk_new(4096);
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i]);
	return table;
}

void
table_free(struct table *table)
{
	g_array_unref(table->columns);
	g_array_unref(table->cells);
	g_ptr_array_unref(table->notes);
	if (table->figure)
		g_string_free(table->figure, TRUE);
	g_string_chunk_free(table->headings);
	g_string_chunk_free(table->texts);
	g_free(table);
}

void
table_add_column(struct table *table, struct column column)
{
	char *heading = g_string_chunk_insert(table->headings,
					      column.heading ? column.heading : column.key);

	column.heading = column.heading ? heading : g_strdelimit(heading, "_", ' ');
	column.key = g_string_chunk_insert(table->headings, column.key);
	g_array_append_val(table->columns, column);
	g_array_set_size(table->cells, table->columns->len);
}

static void
add_cell(struct table *table, size_t column, struct cell cell)
{
	struct column_cells *cells = &g_array_index(table->cells, struct column_cells, column);

	packed_add(&cells->kinds, cell.kind);
	packed_add(&cells->values, cell.kind == CELL_NULL ? 0 : cell.whole);
	table->cell_count++;
}

static size_t
next_column(const struct table *table)
{
	return table->cell_count % table->columns->len;
}

void
table_name_trace(struct table *table, const char *path)
{
	const size_t rows = table_rows(table);
	const struct cell name = { CELL_TEXT, .text = g_string_chunk_insert(table->texts, path) };

	table_add_column(table, (struct column){ "trace", NULL, COLUMN_TEXT, COLUMN_DETAIL });
	for (size_t row = 0; row < rows; row++)
		add_cell(table, table->columns->len - 1, name);
}

void
table_note(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(table->notes, g_strdup_vprintf(format, args));
	va_end(args);
}

void
table_copy_notes(struct table *table, const struct table *from)
{
	for (size_t i = 0; i < from->notes->len; i++)
		if (!g_ptr_array_find_with_equal_func(table->notes, from->notes->pdata[i],
						      g_str_equal, NULL))
			g_ptr_array_add(table->notes, g_strdup(from->notes->pdata[i]));
}

/* The rows of one thread follow each other, and share a copy of its id. */
static const char *
keep_text(struct table *table, const char *text)
{
	const size_t row = table_rows(table);
	const struct cell above =
		row ? table_get(table, row - 1, next_column(table)) : (struct cell){ 0 };

	return above.kind == CELL_TEXT && strcmp(above.text, text) == 0
		       ? above.text
		       : g_string_chunk_insert(table->texts, text);
}

void
table_put(struct table *table, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		cell.text = keep_text(table, cell.text);
	add_cell(table, next_column(table), cell);
}

bool
table_column_is_blank(const struct table *table, size_t column)
{
	const bool rare = table_column(table, column)->flags & COLUMN_RARE;

	if (g_array_index(table->cells, struct column_cells, column).was_filled)
		return false;
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct cell *cell = table_cell(table, row, column);

		if (cell->kind != CELL_NULL && !(rare && cell->whole == 0))
			return false;
	}
	return table_rows(table) > 0;
}

void
table_keep_rows(struct table *table, const GArray *rows)
{
	const struct table old = *table;
	const guint columns = table->columns->len;

	table->cells = g_array_set_size(cells_new(), columns);
	table->texts = g_string_chunk_new(4096);
	table->cell_count = 0;
	table->rows_dropped += table_rows(&old) - rows->len;
	for (size_t column = 0; column < columns; column++)
		g_array_index(table->cells, struct column_cells, column).was_filled =
			!table_column_is_blank(&old, column);
	for (size_t i = 0; i < rows->len; i++)
		for (size_t column = 0; column < columns; column++)
			table_put(table, table_get(&old, g_array_index(rows, size_t, i), column));
	g_array_unref(old.cells);
	g_string_chunk_free(old.texts);
}

void
table_put_text(struct table *table, const char *text)
{
	table_put(table, (struct cell){ text ? CELL_TEXT : CELL_NULL, .text = text });
}

void
table_put_name(struct table *table, const char *text)
{
	add_cell(table, next_column(table),
		 (struct cell){ text ? CELL_TEXT : CELL_NULL, .text = text });
}

void
table_put_count_if(struct table *table, bool known, uint64_t count)
{
	table_put(table, (struct cell){ known ? CELL_UNSIGNED : CELL_NULL, .whole = count });
}

void
table_put_count(struct table *table, uint64_t count)
{
	table_put_count_if(table, true, count);
}

void
table_put_duration_if(struct table *table, bool known, ticks duration)
{
	table_put_count_if(table, known, ticks_to_ns(duration, table->hz));
}

void
table_put_duration(struct table *table, ticks duration)
{
	table_put_duration_if(table, true, duration);
}

void
table_put_mean(struct table *table, ticks total, uint64_t count)
{
	table_put_count_if(table, count,
			   count ? (ticks_to_ns(total, table->hz) + count / 2) / count : 0);
}

void
table_put_percent(struct table *table, uint64_t part, uint64_t whole)
{
	const double percent = 100 * (double)part / (double)MAX(whole, 1);

	table_put(table, (struct cell){ whole ? CELL_REAL : CELL_NULL, .real = percent });
}

char *
table_key(const struct table *table, size_t index)
{
	const struct column *column = table_column(table, index);

	return g_strconcat(column->key, column_is_time(column) ? "_" : NULL, ticks_unit(table->hz),
			   NULL);
}

static bool
find_key(const struct table *table, const char *key, size_t *column)
{
	for (*column = 0; *column < table->columns->len; ++*column) {
		g_autofree char *full = table_key(table, *column);

		if (strcmp(key, full) == 0 || strcmp(key, table_column(table, *column)->key) == 0)
			return true;
	}
	return false;
}

bool
table_find_after(const struct table *table, const char *key, size_t *column)
{
	g_autofree char *unit = g_strconcat("_", ticks_unit(table->hz), NULL);
	const size_t length = strlen(key) - (g_str_has_suffix(key, unit) ? strlen(unit) : 0);
	g_autofree char *after = g_strdup_printf("%.*s_after", (int)length, key);

	return table->compares && find_key(table, after, column);
}

bool
table_find(const struct table *table, const char *key, const char *option, size_t *column,
	   GError **err)
{
	if (find_key(table, key, column) || table_find_after(table, key, column))
		return true;
	for (*column = 0; *column < table->columns->len; ++*column)
		if (strcmp(key, table_column(table, *column)->heading) == 0)
			return true;

	g_autoptr(GString) keys = g_string_new(NULL);

	for (size_t i = 0; i < table->columns->len; i++) {
		g_autofree char *full = table_key(table, i);

		g_string_append_printf(keys, "%s%s", i ? ", " : "", full);
	}
	return misuse(err, "%s: no column \"%s\"; this table has %s", option, key, keys->str);
}

void
table_reveal(struct table *table, const char *key)
{
	size_t column;

	if (table_find(table, key, "", &column, NULL))
		table_column(table, column)->flags &= ~(unsigned)(COLUMN_DETAIL | COLUMN_RARE);
}

long double
cell_value(const struct cell *cell)
{
	if (cell->kind == CELL_REAL)
		return cell->real;
	return cell->kind == CELL_SIGNED ? (long double)cell->integer : (long double)cell->whole;
}

int
cell_compare(const struct cell *a, const struct cell *b)
{
	if (a->kind == CELL_REAL || b->kind == CELL_REAL)
		return (cell_value(a) > cell_value(b)) - (cell_value(a) < cell_value(b));
	return wide_is_less(cell_wide(b), cell_wide(a)) - wide_is_less(cell_wide(a), cell_wide(b));
}
