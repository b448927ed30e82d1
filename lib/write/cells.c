#include "lib/write/cells.h"

#include <math.h>

#include "lib/analysis/aggregate/cgroup_name.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/trace/event.h"

void
cell_append_exact(GString *out, const struct cell *cell, const struct column *column)
{
	if (column->type == COLUMN_FLAG)
		g_string_append(out, cell->whole ? "true" : "false");
	else if (cell->kind == CELL_UNSIGNED)
		append_unsigned(out, cell->whole);
	else if (cell->kind == CELL_SIGNED)
		append_signed(out, cell->integer);
	else
		append_double(out, cell->real, column->type == COLUMN_PERCENT ? "%.6g" : "%.15g");
}

static void
append_magnitude(GString *out, const struct cell *cell, const struct column *column, uint64_t hz)
{
	const long double value = fabsl(cell_value(cell));
	const bool is_whole =
		cell->kind != CELL_REAL || (value == floorl(value) && value < 0x1p64L);
	const uint64_t whole = cell->kind == CELL_REAL
				       ? (value < 0x1p64L ? (uint64_t)value : UINT64_MAX)
			       : cell_value(cell) < 0 ? -cell->whole
						      : cell->whole;

	if (column_is_time(column)) {
		append_duration(out, whole, hz ? NS_PER_SECOND : 0);
	} else if (column->type == COLUMN_PERCENT) {
		append_double(out, (double)value, "%.1f");
		g_string_append_c(out, '%');
	} else if (is_whole) {
		(column->type == COLUMN_NUMBER ? append_unsigned : append_grouped)(out, whole);
	} else {
		append_double(out, (double)value, value < 1e15L ? "%.2f" : "%.6g");
	}
}

void
append_priority(GString *out, int64_t number)
{
	if (number < 0)
		append_literal(out, "DL");
	else if (number < MAX_RT_PRIO)
		append_signed(g_string_append(out, "RT "), MAX_RT_PRIO - 1 - number);
	else
		append_signed(g_string_append(out, "nice "), number - DEFAULT_PRIO);
}

void
cell_append_readable(GString *out, const struct cell *cell, const struct column *column,
		     uint64_t hz)
{
	if (cell->kind == CELL_NULL) {
		g_string_append_c(out, '-');
	} else if (column->flags & COLUMN_CGROUP) {
		g_autofree char *name = cgroup_short_name(cell->text);

		append_safe(out, name, strlen(name));
	} else if (column->flags & COLUMN_PRIORITY) {
		append_priority(out, cell->integer);
	} else if (cell->kind == CELL_TEXT) {
		append_safe(out, cell->text, strlen(cell->text));
	} else if (column->type == COLUMN_FLAG) {
		g_string_append(out, cell->whole ? "yes" : "no");
	} else {
		const long double value = cell_value(cell);

		if (value < 0 || (value > 0 && column->flags & COLUMN_SIGNED))
			g_string_append_c(out, value < 0 ? '-' : '+');
		append_magnitude(out, cell, column, hz);
	}
}

bool
column_aligns_left(const struct column *column)
{
	return column->type == COLUMN_TEXT || column->type == COLUMN_FLAG;
}
