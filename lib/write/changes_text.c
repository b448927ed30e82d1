#include "lib/write/changes_text.h"

#include <math.h>

#include "lib/analysis/threads/housekeeping.h"
#include "lib/write/cells.h"
#include "lib/write/overview_text.h"

/* With this many new findings and as many gone, the comparison fits one screen. */
#define MAX_FINDINGS 2
/* "×12" reads better than "+1100%". */
#define TIMES_FOR_A_FACTOR 10

GPtrArray *
findings_missing(const struct diagnosed *one, const struct diagnosed *other)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	for (size_t row = 0; row < table_rows(one->findings) && texts->len < MAX_FINDINGS; row++) {
		const char *kind = table_get(one->findings, row, FINDING_KIND).text,
			   *text = table_get(one->findings, row, FINDING_TEXT).text;

		for (enum finding_kind i = 0; i < FINDING_KINDS; i++)
			if (other->ruled_out >> i & 1 && strcmp(kind, finding_kinds[i]) == 0)
				g_ptr_array_add(texts, g_strconcat(kind, ": ", text, NULL));
	}
	return texts;
}

char *
change_share_text(struct cell before, struct cell after)
{
	const double from = before.kind == CELL_NULL ? 0 : (double)cell_value(&before),
		     to = after.kind == CELL_NULL ? 0 : (double)cell_value(&after);

	if (from == to)
		return NULL;
	if (from <= 0 || after.kind == CELL_NULL)
		return g_strdup(from > 0 ? "gone" : "new");
	if (to >= TIMES_FOR_A_FACTOR * from)
		return g_strdup_printf("×%.0f", to / from);
	return g_strdup_printf("%+.0f%%", 100 * (to - from) / from);
}

static void
append_missing(GString *out, const char *label, const struct diagnosed *one,
	       const struct diagnosed *other, bool markdown, unsigned width)
{
	g_autoptr(GPtrArray) texts = findings_missing(one, other);

	for (size_t i = 0; i < texts->len; i++)
		finding_append(out, label, texts->pdata[i], markdown, width);
}

/* A figure's columns are its value before, its value after and its change. */
char *
largest_change_text(const struct table *table, bool has_waits)
{
	static const char *const keys[] = { "time", "run", "wait" };
	static const char *const verbs[] = { "was", "ran", "waited for a CPU" };
	size_t best_row = 0, best_key = 0, best_column = 0, column;
	long double most = 0;

	for (size_t key = 0; key < G_N_ELEMENTS(keys) - !has_waits; key++) {
		for (size_t row = 0;
		     table_find_after(table, keys[key], &column) && row < table_rows(table);
		     row++) {
			const struct cell change = table_get(table, row, column + 1);

			if (change.kind != CELL_NULL &&
			    table_get(table, row, column - 1).kind != CELL_NULL &&
			    table_get(table, row, column).kind != CELL_NULL &&
			    fabsl(cell_value(&change)) > most &&
			    !is_housekeeping_name(table_get(table, row, 0).text)) {
				most = fabsl(cell_value(&change));
				best_row = row;
				best_key = key;
				best_column = column;
			}
		}
	}
	if (most == 0)
		return NULL;

	GString *text = g_string_new(table_get(table, best_row, 0).text);

	g_string_append_printf(text, " %s", verbs[best_key]);
	/* A statemap's row names an entity and then its state. */
	if (table_column(table, 1)->flags & COLUMN_JOINS)
		g_string_append_printf(text, " %s", table_get(table, best_row, 1).text);
	for (size_t side = 0; side < 2; side++) {
		const struct cell cell = table_get(table, best_row, best_column - 1 + side);

		cell_append_readable(g_string_append(text, side ? ", and for " : " for "), &cell,
				     table_column(table, best_column), table->hz);
		g_string_append(text, side ? " after" : " before");
	}
	return g_string_free(text, FALSE);
}

void
changes_append(GString *out, const struct table *threads, const struct diagnosed *before,
	       const struct diagnosed *after, bool markdown, unsigned width)
{
	const size_t length = out->len;
	g_autofree char *largest =
		largest_change_text(threads, before->has_waits && after->has_waits);

	if (largest)
		finding_append(out, "Changed most", largest, markdown, width);
	append_missing(out, "New", after, before, markdown, width);
	append_missing(out, "Gone", before, after, markdown, width);
	if (out->len > length)
		g_string_append_c(out, '\n');
}
