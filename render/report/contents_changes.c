/* What changed most between two traces, which leads their report. */
#include <math.h>

#include "lib/analysis/threads/housekeeping.h"
#include "lib/write/cells.h"
#include "lib/write/changes_text.h"
#include "render/report/contents_parts.h"

#define CHANGES_OF_A_FIGURE 3
/* A change is left out if it is less than this much of the largest in its figure. */
#define LEAST_PART 0.1
/* Totals cannot be compared as they stand if the traces' lengths differ by more than this. */
#define LIKE_LENGTHS 0.1

static const struct figure_compared {
	const struct analysis *analysis;
	const char *key, *words;
} figures[] = {
	{ &threads_analysis, "wait", "waiting for a CPU" },
	{ &threads_analysis, "wait_max", "longest wait" },
	{ &threads_analysis, "run", "running" },
	{ &sections_analysis, "max", "longest span" },
	{ &irqs_analysis, "total", "in this interrupt" },
	{ &states_analysis, "time", "in this state" },
};

enum {
	COLUMN_OF_CHANGE = 4
};

static const struct column columns[] = {
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "figure", NULL, COLUMN_TEXT, 0 },
	{ "before", NULL, COLUMN_DURATION, 0 },
	{ "after", NULL, COLUMN_DURATION, 0 },
	{ "change", NULL, COLUMN_DURATION, COLUMN_SIGNED },
	{ "relative", "of before", COLUMN_TEXT, 0 },
	{ "share_percent", "of all change in that figure", COLUMN_PERCENT, 0 },
};

struct ranking {
	const struct table *table;
	size_t column;
	bool is_of_threads;
};

static uint64_t
size_at(const struct ranking *ranking, size_t row)
{
	const struct cell change = table_get(ranking->table, row, ranking->column);

	return change.kind == CELL_NULL ? 0 : (uint64_t)fabsl(cell_value(&change));
}

static int
compare_sizes(const void *left, const void *right, void *ranking)
{
	const uint64_t a = size_at(ranking, *(const size_t *)left),
		       b = size_at(ranking, *(const size_t *)right);

	return (a < b) - (a > b);
}

/* Returns the rows that changed, the most first. */
static GArray *
rank_rows(struct ranking *ranking)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t row = 0; row < table_rows(ranking->table); row++)
		if (size_at(ranking, row) &&
		    !(ranking->is_of_threads &&
		      is_housekeeping_name(table_get(ranking->table, row, 0).text)))
			g_array_append_val(rows, row);
	g_array_sort_with_data(rows, compare_sizes, ranking);
	return rows;
}

/* Returns all that names a row, as in "softirq, TIMER". */
static char *
name_of(const struct table *table, size_t row)
{
	GString *name = g_string_new(NULL);

	for (size_t i = 0; table_column(table, i)->flags & COLUMN_JOINS; i++) {
		if (table_get(table, row, i).kind == CELL_NULL)
			continue;
		g_string_append(name, name->len ? ", " : "");
		cell_append_readable(name, table_cell(table, row, i), table_column(table, i),
				     table->hz);
	}
	return g_string_free(name, FALSE);
}

/* `after` is the middle one of the figure's three columns. */
static void
note_figure(struct table *changes, const struct table *table, size_t after,
	    const struct figure_compared *figure)
{
	struct ranking ranking = { table, after + 1, figure->analysis == &threads_analysis };
	g_autoptr(GArray) ranked = rank_rows(&ranking);
	const size_t *rows = (const void *)ranked->data;
	uint64_t all = 0;

	for (size_t i = 0; i < ranked->len; i++)
		all += size_at(&ranking, rows[i]);
	for (size_t i = 0;
	     i < MIN(ranked->len, CHANGES_OF_A_FIGURE) &&
	     (double)size_at(&ranking, rows[i]) >= LEAST_PART * (double)size_at(&ranking, rows[0]);
	     i++) {
		g_autofree char *name = name_of(table, rows[i]);
		g_autofree char *share = change_share_text(table_get(table, rows[i], after - 1),
							   table_get(table, rows[i], after));

		table_put_text(changes, name);
		table_put_name(changes, figure->words);
		for (size_t column = after - 1; column <= after + 1; column++)
			table_put(changes, table_get(table, rows[i], column));
		table_put_text(changes, share);
		table_put_percent(changes, size_at(&ranking, rows[i]), all);
	}
}

static void
add_line(const struct reporting *reporting, const char *label, const char *text)
{
	report_add(reporting->report, SECTION_CHANGES,
		   (struct block){ BLOCK_FINDING, g_strdup(text), .label = g_strdup(label) });
}

static void
add_largest(const struct reporting *reporting, const struct table *table)
{
	g_autofree char *text =
		largest_change_text(table, reporting->traces[0].query->caps->has_wakeups &&
						   reporting->traces[1].query->caps->has_wakeups);

	if (text)
		add_line(reporting, "Changed most", text);
}

void
report_note_changes(struct reporting *reporting, const struct analysis *analysis,
		    const struct table *table)
{
	size_t after;

	if (analysis == &threads_analysis || analysis == &states_analysis)
		add_largest(reporting, table);
	if (!reporting->changes)
		reporting->changes = table_new(columns, G_N_ELEMENTS(columns), table->hz);
	for (const struct figure_compared *figure = figures;
	     figure < figures + G_N_ELEMENTS(figures); figure++)
		if (figure->analysis == analysis && table_find_after(table, figure->key, &after))
			note_figure(reporting->changes, table, after, figure);
}

static void
note_lengths(const struct reporting *reporting)
{
	uint64_t ns[MAX_REPORTED];
	const uint64_t hz = reporting->changes->hz ? NS_PER_SECOND : 0;

	for (size_t i = 0; i < MAX_REPORTED; i++)
		ns[i] = ticks_to_ns(range_length(query_window(reporting->traces[i].query)),
				    reporting->traces[i].query->hz);

	g_autofree char *before = duration_text(ns[0], hz), *after = duration_text(ns[1], hz);

	if (fabs((double)ns[1] - (double)ns[0]) > LIKE_LENGTHS * (double)ns[0])
		table_note(reporting->changes,
			   "The traces last %s and %s, so totals differ for that reason too.",
			   before, after);
}

static struct diagnosed
diagnosed_of(const struct reported_trace *trace)
{
	return (struct diagnosed){ trace->overview->findings,
				   .ruled_out = overview_ruled_out(trace->overview) };
}

static void
add_missing(const struct reporting *reporting, const char *label, size_t trace)
{
	const struct diagnosed one = diagnosed_of(&reporting->traces[trace]),
			       other = diagnosed_of(&reporting->traces[!trace]);
	g_autoptr(GPtrArray) texts = findings_missing(&one, &other);

	for (size_t i = 0; i < texts->len; i++)
		add_line(reporting, label, texts->pdata[i]);
}

void
report_changes(const struct reporting *reporting)
{
	if (!reporting->changes)
		return;

	g_autoptr(GArray) rows =
		rank_rows(&(struct ranking){ reporting->changes, COLUMN_OF_CHANGE, false });

	table_keep_rows(reporting->changes, rows);
	add_missing(reporting, "New", 1);
	add_missing(reporting, "Gone", 0);
	if (!rows->len)
		return;
	table_note(reporting->changes,
		   "The kernel's and the recorder's threads are left out here.");
	note_lengths(reporting);
	report_add_text(reporting->report, SECTION_CHANGES, BLOCK_HEADING, "The largest changes");
	report_add_table(reporting->report, SECTION_CHANGES, reporting->changes, NULL);
}
