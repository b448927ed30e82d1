#include "lib/analysis/gate.h"

#include <math.h>
#include <string.h>

#include "lib/base/error.h"

enum outcome {
	LESS = 1 << 0,
	EQUAL = 1 << 1,
	GREATER = 1 << 2,
};

struct gate {
	char key[128];
	unsigned offending; /* outcomes */
	long double value;
	bool is_duration, is_percent;
};

static bool
parse_value(const char *text, struct gate *gate)
{
	const bool negative = *text == '-';
	uint64_t whole;
	char *end;

	text += negative || *text == '+';
	gate->is_duration = duration_parse(text, &whole);
	if (gate->is_duration ||
	    g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &whole, NULL)) {
		gate->value = negative ? -(long double)whole : (long double)whole;
		return true;
	}
	gate->value = (negative ? -1 : 1) * g_ascii_strtod(text, &end);
	gate->is_percent = *end == '%';
	return end != text && !end[gate->is_percent] && isfinite((double)gate->value);
}

static bool
parse(const char *limit, struct gate *gate, GError **err)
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

	*gate = (struct gate){ 0 };
	for (size_t i = 0; length && length < sizeof(gate->key) && i < G_N_ELEMENTS(operators);
	     i++) {
		if (!g_str_has_prefix(text->str + length, operators[i].text))
			continue;
		memcpy(gate->key, text->str, length);
		gate->offending = operators[i].offending;
		if (parse_value(text->str + length + strlen(operators[i].text), gate))
			return true;
	}
	return misuse(err,
		      "--fail-if %s: write a column, an operator and a value, in quotes, as in "
		      "'wait_max>2ms'",
		      limit);
}

bool
gate_is_valid(const char *limit, GError **err)
{
	struct gate gate;

	return parse(limit, &gate, err);
}

static bool
check_units(const char *limit, const struct gate *gate, const struct column *column, uint64_t hz,
	    GError **err)
{
	if (column->type == COLUMN_TEXT || column->type == COLUMN_ID)
		return misuse(err, "--fail-if %s: %s is not a number", limit, gate->key);
	if ((gate->is_duration && !column_is_time(column)) ||
	    (gate->is_percent && column->type != COLUMN_PERCENT &&
	     !(column->flags & COLUMN_SIGNED)))
		return misuse(err, "--fail-if %s: %s is not measured in that unit", limit,
			      gate->key);
	if (gate->is_duration && !hz)
		return misuse(err, "--fail-if %s: the trace counts cycles; give --hz too", limit);
	return true;
}

/* A change is held against a percentage as a share of the figure before, two columns earlier. */
static long double
figure_at(const struct gate *gate, const struct table *table, size_t row, size_t column)
{
	const long double value = cell_value(table_cell(table, row, column));

	if (!gate->is_percent || table_column(table, column)->type == COLUMN_PERCENT || value == 0)
		return value;

	const struct cell *before = table_cell(table, row, column - 2);

	return 100 * value / (before->kind == CELL_NULL ? 0 : fabsl(cell_value(before)));
}

/* Returns how many of the column's cells are known. */
static size_t
mark_rows(const struct gate *gate, const struct table *table, size_t column, bool *marks)
{
	size_t known = 0;

	for (size_t row = 0; row < table_rows(table); row++) {
		if (table_cell(table, row, column)->kind == CELL_NULL)
			continue;

		const long double figure = figure_at(gate, table, row, column);

		marks[row] |= (gate->offending & (figure < gate->value	 ? LESS
						  : figure > gate->value ? GREATER
									 : EQUAL)) != 0;
		known++;
	}
	return known;
}

/* Then a percentile or a mean is null because there is none, not because it is unknown. */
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
gate_apply(const char *limit, struct table *table, bool *offends, size_t *count, GError **err)
{
	g_autofree bool *marks = g_new0(bool, table_rows(table) + 1);
	struct gate gate;
	size_t column;

	if (!parse(limit, &gate, err) || !table_find(table, gate.key, "--fail-if", &column, err) ||
	    !check_units(limit, &gate, table_column(table, column), table->hz, err))
		return false;
	if (!mark_rows(&gate, table, column, marks) && table_rows(table) && !counts_nothing(table))
		return fail(
			err,
			"--fail-if %s: the trace does not tell %s, so the limit cannot be checked",
			limit, gate.key);
	table_reveal(table, gate.key);
	*count = 0;
	for (size_t row = 0; row < table_rows(table); row++) {
		offends[row] |= marks[row];
		*count += marks[row];
	}

	const char *key = table_column(table, column)->key;

	/* More time could only make a figure larger. */
	if ((table->lacks_time || (table->lacks_waits && g_str_has_prefix(key, "wait"))) &&
	    !g_str_has_prefix(key, "unknown") &&
	    (!*count || gate.offending & LESS || table->compares))
		return fail(err,
			    "--fail-if %s: too much of the selected time is unknown, as events are "
			    "missing, so the limit cannot be checked",
			    limit);
	return true;
}
