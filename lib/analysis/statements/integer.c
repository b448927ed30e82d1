/* The integers assigned to an evtr variable. */
#include <inttypes.h>

#include "lib/analysis/statements/statements.h"
#include "lib/base/error.h"
#include "lib/base/wide.h"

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
	struct variable_watch watch;
	struct wide sum, min, max;
	uint64_t others; /* values that are not integers */
};

static void
start(void *self)
{
	struct integers *integers = self;

	watch_start(&integers->watch);
	*integers = (struct integers){ .watch = integers->watch };
}

static void
on_assignment(void *self, const struct value *value, const struct event *event, bool selected)
{
	struct integers *integers = self;

	if (!selected)
		return;
	if (value->kind != VALUE_INTEGER) {
		integers->others++;
		return;
	}

	const struct wide number = wide_of(value->bits, value->negative);
	const bool first = !series_count(integers->watch.run.points.series);

	integers->sum = wide_add(integers->sum, number);
	integers->min = first || wide_is_less(number, integers->min) ? number : integers->min;
	integers->max = first || wide_is_less(integers->max, number) ? number : integers->max;
	series_add(integers->watch.run.points.series, event->time, value->bits);
}

/* Puts a quotient, exactly if it is whole and fits in 64 bits. */
static void
put_quotient(struct table *table, struct wide dividend, uint64_t divisor)
{
	const bool negative = wide_is_negative(dividend);
	const struct wide size = wide_negate_if(dividend, negative);
	const struct wide whole = wide_divide(size, MAX(divisor, 1));
	const double real =
		((double)size.high * 0x1p64 + (double)size.low) / (double)MAX(divisor, 1);

	if (!divisor)
		table_put(table, (struct cell){ .kind = CELL_NULL });
	else if (whole.high || whole.low * divisor != size.low ||
		 (negative && whole.low - 1 > INT64_MAX))
		table_put(table, (struct cell){ CELL_REAL, .real = negative ? -real : real });
	else
		table_put(table, (struct cell){ negative ? CELL_SIGNED : CELL_UNSIGNED,
						.whole = negative ? -whole.low : whole.low });
}

static bool
begin(struct analysis_run *run, GError **err)
{
	run->points.series = series_new();
	return watch_begin((struct variable_watch *)run, on_assignment, err);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct integers *integers = (struct integers *)run;
	struct series *series = run->points.series;
	const bool is_signed = wide_is_negative(integers->min);
	struct wide middles;

	if (!watch_check(&integers->watch, err))
		return NULL;
	if (is_signed && wide_is_less(wide_of(INT64_MAX, false), integers->max)) {
		error_set(err, ERROR_FAILED, "%s has both negative values and values above 2^63",
			  run->options.operands[0]);
		return NULL;
	}
	if (!series_middles(series, is_signed, &middles, err))
		return NULL;

	const uint64_t count = series_count(series);
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), run->query->hz);

	table_put_text(table, run->options.operands[0]);
	table_put_count(table, count);
	put_quotient(table, integers->sum, 1);
	put_quotient(table, integers->min, count > 0);
	put_quotient(table, integers->sum, count);
	put_quotient(table, middles, count ? 2 : 0);
	put_quotient(table, integers->max, count > 0);
	if (integers->others)
		table_note(table, "Left out, since they are not integers: %" PRIu64 " values.",
			   integers->others);
	run->points.is_signed = is_signed;
	return table;
}

const struct analysis integer_analysis = {
	.name = "integer",
	.operands = "VAR",
	.purpose = "the integers that evtr statements assign to VAR",
	.operand_count = 1,
	.plots = { 1U << PLOT_VALUES, "value", "value", "values", NULL },
	.size = sizeof(struct integers),
	.begin = begin,
	.observer = { .payloads = KINDS_STATEMENT, .start = start },
	.finish = finish,
	.clear = watch_clear,
};
