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
	    (gate->is_percent && column->type != COLUMN_PERCENT))
		return misuse(err, "--fail-if %s: %s is not measured in that unit", limit,
			      gate->key);
	if (gate->is_duration && !hz)
		return misuse(err, "--fail-if %s: the trace counts cycles; give --hz too", limit);
	return true;
}

bool
gate_apply(const char *limit, struct table *table, bool *offends, size_t *count, GError **err)
{
	struct gate gate;
	size_t column, known = 0;

	if (!parse(limit, &gate, err) || !table_find(table, gate.key, "--fail-if", &column, err) ||
	    !check_units(limit, &gate, table_column(table, column), table->hz, err))
		return false;
	table_reveal(table, gate.key);
	*count = 0;
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct cell *cell = table_cell(table, row, column);

		if (cell->kind == CELL_NULL)
			continue;
		known++;
		if (gate.offending & (cell_value(cell) < gate.value   ? LESS
				      : cell_value(cell) > gate.value ? GREATER
								      : EQUAL)) {
			offends[row] = true;
			++*count;
		}
	}
	return known || !table_rows(table) ||
	       fail(err, "--fail-if %s: the trace does not tell %s, so the limit cannot be checked",
		    limit, gate.key);
}
