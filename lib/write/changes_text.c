#include "lib/write/changes_text.h"

#include <math.h>

#include "lib/analysis/threads/housekeeping.h"
#include "lib/write/overview_text.h"

static bool
has_kind(const struct table *findings, const char *kind)
{
	for (size_t row = 0; row < table_rows(findings); row++)
		if (strcmp(table_get(findings, row, FINDING_KIND).text, kind) == 0)
			return true;
	return false;
}

static void
append_missing(GString *out, const char *label, const struct table *findings,
	       const struct table *other, bool markdown)
{
	for (size_t row = 0; row < table_rows(findings); row++) {
		const char *kind = table_get(findings, row, FINDING_KIND).text;
		g_autofree char *text =
			g_strconcat(kind, ": ", table_get(findings, row, FINDING_TEXT).text, NULL);

		if (g_strv_contains(finding_kinds, kind) && !has_kind(other, kind))
			finding_append(out, label, text, markdown);
	}
}

/* A figure's columns are its value before, its value after and its change. */
static void
append_largest_change(GString *out, const struct table *threads, bool markdown)
{
	static const char *const keys[] = { "run", "wait" }, *const verbs[] = {
		"ran", "waited for a CPU"
	};
	size_t best_row = 0, best_key = 0, best_column = 0, column;
	long double most = 0;

	for (size_t key = 0; key < G_N_ELEMENTS(keys); key++) {
		for (size_t row = 0;
		     table_find_after(threads, keys[key], &column) && row < table_rows(threads);
		     row++) {
			const struct cell change = table_get(threads, row, column + 1);

			if (change.kind != CELL_NULL && fabsl(cell_value(&change)) > most &&
			    !is_housekeeping_name(table_get(threads, row, 0).text)) {
				most = fabsl(cell_value(&change));
				best_row = row;
				best_key = key;
				best_column = column;
			}
		}
	}
	if (most == 0)
		return;

	g_autoptr(GString) text = g_string_new(table_get(threads, best_row, 0).text);

	g_string_append_printf(text, " %s", verbs[best_key]);
	for (size_t side = 0; side < 2; side++) {
		const struct cell cell = table_get(threads, best_row, best_column - 1 + side);

		g_string_append(text, side ? ", and" : "");
		if (cell.kind == CELL_NULL)
			g_string_append(text, " not at all");
		else
			cell_append_readable(g_string_append(text, " for "), &cell,
					     table_column(threads, best_column), threads->hz);
		g_string_append(text, side ? " after" : " before");
	}
	finding_append(out, "Changed most", text->str, markdown);
}

void
changes_append(GString *out, const struct table *threads, const struct table *before,
	       const struct table *after, bool markdown)
{
	const size_t length = out->len;

	if (before && after) {
		append_missing(out, "New", after, before, markdown);
		append_missing(out, "Gone", before, after, markdown);
	}
	append_largest_change(out, threads, markdown);
	if (out->len > length)
		g_string_append_c(out, '\n');
}
