/* The integers assigned to an evtr variable. */
#include <inttypes.h>

#include "lib/analysis/analysis.h"
#include "lib/analysis/statements/statements.h"
#include "lib/base/error.h"

static const struct column columns[] = {
	{ "variable", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "count", NULL, COLUMN_AMOUNT, 0 },
	{ "sum", NULL, COLUMN_AMOUNT, 0 },
	{ "min", NULL, COLUMN_AMOUNT, 0 },
	{ "mean", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "median", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "max", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
};

struct integers {
	struct series *series;
	__int128_t sum, min, max;
	uint64_t others; /* values that are not integers */
};

static void
start(void *self)
{
	struct integers *integers = self;

	series_clear(integers->series);
	*integers = (struct integers){ .series = integers->series };
}

static void
assigned(void *self, const struct value *value, const struct event *event, bool selected)
{
	struct integers *integers = self;

	if (!selected)
		return;
	if (value->kind != VALUE_INTEGER) {
		integers->others++;
		return;
	}

	const __int128_t number = value->negative ? (__int128_t)(int64_t)value->bits : value->bits;
	const bool first = !series_count(integers->series);

	integers->sum += number;
	integers->min = first ? number : MIN(integers->min, number);
	integers->max = first ? number : MAX(integers->max, number);
	series_add(integers->series, event->time, value->bits);
}

/* Exact wherever the quotient is whole and fits. */
static void
put_quotient(struct table *table, __int128_t dividend, uint64_t divisor)
{
	const __int128_t whole = divisor ? dividend / divisor : 0;

	if (!divisor)
		table_put_null(table);
	else if (whole * divisor != dividend || whole < INT64_MIN || whole > UINT64_MAX)
		table_put(table,
			  (struct cell){ CELL_REAL, .real = (double)dividend / (double)divisor });
	else
		table_put(table, (struct cell){ whole < 0 ? CELL_SIGNED : CELL_UNSIGNED,
						.whole = (uint64_t)whole });
}

static struct table *
answer(struct query *query, const struct analysis_options *options, GError **err)
{
	g_autoptr(Series) series = series_new();
	struct integers integers = { .series = series };
	const struct assignment_listener listener = { &integers, start, assigned };
	__int128_t middles;

	if (!follow_variable(query, options->operands[0], &listener, err))
		return NULL;
	if (integers.min < 0 && integers.max > INT64_MAX) {
		error_set(err, ERROR_FAILED, "%s has both negative values and values above 2^63",
			  options->operands[0]);
		return NULL;
	}
	if (!series_middles(series, integers.min < 0, &middles, err))
		return NULL;

	const uint64_t count = series_count(series);
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query_hz(query));

	table_put_text(table, options->operands[0]);
	table_put_count(table, count);
	put_quotient(table, integers.sum, 1);
	put_quotient(table, integers.min, count > 0);
	put_quotient(table, integers.sum, count);
	put_quotient(table, middles, count ? 2 : 0);
	put_quotient(table, integers.max, count > 0);
	if (integers.others)
		table_note(table, "Left out, since they are not integers: %" PRIu64 " values.",
			   integers.others);
	if (options->points)
		*options->points =
			(struct points){ g_steal_pointer(&series), integers.min < 0, false };
	return table;
}

const struct analysis integer_analysis = {
	.name = "integer",
	.operands = "VAR",
	.purpose = "the integers that evtr statements assign to VAR",
	.operand_count = 1,
	.payloads = KINDS_STATEMENT,
	.plots = { 1U << PLOT_VALUES, "value", "value", "values", NULL },
	.answer = answer,
};
