#include "lib/analysis/table/fail_if.h"

#include <math.h>
#include <string.h>

#include "lib/base/error.h"

enum outcome {
	LESS = 1 << 0,
	EQUAL = 1 << 1,
	GREATER = 1 << 2,
};

struct fail_if {
	char key[128];
	unsigned offending; /* outcomes */
	struct cell value;
	bool is_duration, is_percent;
};

static bool
parse_value(const char *text, struct fail_if *fail_if)
{
	const bool negative = *text == '-';
	uint64_t whole;
	char *end;

	text += negative || *text == '+';
	fail_if->is_duration = duration_parse(text, &whole);
	if (fail_if->is_duration ||
	    g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, (guint64 *)&whole, NULL)) {
		fail_if->value = !negative ? (struct cell){ CELL_UNSIGNED, .whole = whole }
				 : whole <= INT64_MAX
					 ? (struct cell){ CELL_SIGNED, .whole = -whole }
					 : (struct cell){ CELL_REAL, .real = -(double)whole };
		return true;
	}
	fail_if->value = (struct cell){ CELL_REAL,
					.real = (negative ? -1 : 1) * g_ascii_strtod(text, &end) };
	fail_if->is_percent = *end == '%';
	return end != text && !end[fail_if->is_percent] && isfinite(fail_if->value.real);
}

static bool
parse(const char *limit, struct fail_if *fail_if, GError **err)
{
	static const struct {
		const char *text;
		unsigned offending;
	} operators[] = {
		{ ">=", GREATER | EQUAL },
		{ "<=", LESS | EQUAL },
		{ "!=", LESS | GREATER },
		{ "==", EQUAL },
		{ ">", GREATER },
		{ "<", LESS },
		{ "=", EQUAL },
	};
	g_autoptr(GString) text = g_string_new(limit);

	g_string_replace(text, " ", "", 0);

	const size_t length = strcspn(text->str, "<>=!");

	*fail_if = (struct fail_if){ 0 };
	for (size_t i = 0; length && length < sizeof(fail_if->key) && i < G_N_ELEMENTS(operators);
	     i++) {
		if (!g_str_has_prefix(text->str + length, operators[i].text))
			continue;
		memcpy(fail_if->key, text->str, length);
		fail_if->offending = operators[i].offending;
		if (parse_value(text->str + length + strlen(operators[i].text), fail_if))
			return true;
	}
	return misuse(err,
		      "--fail-if %s: write a column, an operator and a value, in quotes, as in "
		      "'wait_max>2ms'",
		      limit);
}

bool
fail_if_is_valid(const char *limit, GError **err)
{
	struct fail_if fail_if;

	return parse(limit, &fail_if, err);
}

static bool
check_units(const char *limit, const struct fail_if *fail_if, const struct column *column,
	    uint64_t hz, GError **err)
{
	if (column->type == COLUMN_TEXT || column->type == COLUMN_ID)
		return misuse(err, "--fail-if %s: %s is not a number", limit, fail_if->key);
	if ((fail_if->is_duration && !column_is_time(column)) ||
	    (fail_if->is_percent && column->type != COLUMN_PERCENT &&
	     !(column->flags & COLUMN_SIGNED)))
		return misuse(err, "--fail-if %s: %s is not measured in that unit", limit,
			      fail_if->key);
	if (fail_if->is_duration && !hz)
		return misuse(err, "--fail-if %s: the trace counts cycles; give --hz too", limit);
	return true;
}

/* A change is held against a percentage as a share of the figure before, two columns earlier. */
static struct cell
figure_at(const struct fail_if *fail_if, const struct table *table, size_t row, size_t column)
{
	const long double value = cell_value(table_cell(table, row, column));

	if (!fail_if->is_percent || table_column(table, column)->type == COLUMN_PERCENT ||
	    value == 0)
		return table_get(table, row, column);

	const struct cell *before = table_cell(table, row, column - 2);
	const long double base = before->kind == CELL_NULL ? 0 : fabsl(cell_value(before));

	return (struct cell){ CELL_REAL, .real = (double)(100 * value / base) };
}

/* Returns how many of the column's cells are known. */
static size_t
mark_rows(const struct fail_if *fail_if, const struct table *table, size_t column, bool *marks)
{
	size_t known = 0;

	for (size_t row = 0; row < table_rows(table); row++) {
		if (table_cell(table, row, column)->kind == CELL_NULL)
			continue;

		const struct cell figure = figure_at(fail_if, table, row, column);
		const int order = cell_compare(&figure, &fail_if->value);

		marks[row] |= (fail_if->offending & (order < 0	 ? LESS
						     : order > 0 ? GREATER
								 : EQUAL)) != 0;
		known++;
	}
	return known;
}

/* Tells whether some row's count is 0. Its mean and percentiles are then null, but not unknown. */
static bool
counts_nothing(const struct table *table)
{
	size_t column;

	if (!table_find(table, "count", "", &column, NULL))
		return false;
	for (size_t row = 0; row < table_rows(table); row++)
		if (table_cell(table, row, column)->kind != CELL_NULL &&
		    table_cell(table, row, column)->whole == 0)
			return true;
	return false;
}

bool
fail_if_apply(const char *limit, struct table *table, bool *offends, size_t *count, GError **err)
{
	g_autofree bool *marks = g_new0(bool, table_rows(table) + 1);
	struct fail_if fail_if;
	size_t column;

	if (!parse(limit, &fail_if, err) ||
	    !table_find(table, fail_if.key, "--fail-if", &column, err) ||
	    !check_units(limit, &fail_if, table_column(table, column), table->hz, err))
		return false;
	if (!mark_rows(&fail_if, table, column, marks) && table_rows(table) &&
	    !counts_nothing(table))
		return fail(
			err,
			"--fail-if %s: the trace does not tell %s, so the limit cannot be checked",
			limit, fail_if.key);
	table_reveal(table, fail_if.key);
	*count = 0;
	for (size_t row = 0; row < table_rows(table); row++) {
		offends[row] |= marks[row];
		*count += marks[row];
	}

	const char *key = table_column(table, column)->key;

	/* More time could only make a figure larger. */
	if ((table->lacks_time || (table->lacks_waits && g_str_has_prefix(key, "wait"))) &&
	    !g_str_has_prefix(key, "unknown") &&
	    (!*count || fail_if.offending & LESS || table->compares))
		return fail(err,
			    "--fail-if %s: too much of the selected time is unknown, as events are "
			    "missing, so the limit cannot be checked",
			    limit);
	return true;
}
