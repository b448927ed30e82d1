/* The integers assigned to an evtr variable. */
#include <inttypes.h>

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
	struct variable_watch watch;
	__int128_t sum, min, max;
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

	const __int128_t number = value->negative ? (__int128_t)(int64_t)value->bits : value->bits;
	const bool first = !series_count(integers->watch.run.points.series);

	integers->sum += number;
	integers->min = first ? number : MIN(integers->min, number);
	integers->max = first ? number : MAX(integers->max, number);
	series_add(integers->watch.run.points.series, event->time, value->bits);
}

/* Puts a quotient, exactly if it is whole and fits in 64 bits. */
static void
put_quotient(struct table *table, __int128_t dividend, uint64_t divisor)
{
	const __int128_t whole = divisor ? dividend / divisor : 0;

	if (!divisor)
		table_put(table, (struct cell){ .kind = CELL_NULL });
	else if (whole * divisor != dividend || whole < INT64_MIN || whole > UINT64_MAX)
		table_put(table,
			  (struct cell){ CELL_REAL, .real = (double)dividend / (double)divisor });
	else
		table_put(table, (struct cell){ whole < 0 ? CELL_SIGNED : CELL_UNSIGNED,
						.whole = (uint64_t)whole });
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
	__int128_t middles;

	if (!watch_check(&integers->watch, err))
		return NULL;
	if (integers->min < 0 && integers->max > INT64_MAX) {
		error_set(err, ERROR_FAILED, "%s has both negative values and values above 2^63",
			  run->options.operands[0]);
		return NULL;
	}
	if (!series_middles(series, integers->min < 0, &middles, err))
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
	run->points.is_signed = integers->min < 0;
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
