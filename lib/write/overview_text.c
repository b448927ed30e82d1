#include "lib/write/overview_text.h"

#include "lib/write/fit.h"

/*
 * These keep an overview on one screen. Each finding after the first takes the room of some rows.
 */
#define USUAL_FINDINGS 3
#define USUAL_ROWS 6
#define ROWS_FOR_A_FINDING 2
#define LABEL_WIDTH 13

void
finding_append(GString *out, const char *label, const char *text, bool markdown, unsigned width)
{
	g_string_append_printf(out, markdown ? "- **%s:** " : "%-" G_STRINGIFY(LABEL_WIDTH) "s",
			       label);
	if (markdown)
		append_prose(out, text, true);
	else
		append_wrapped(out, text, LABEL_WIDTH, width);
}

/* The findings are the first `count` rows of their table, and the first `shown` are spelt out. */
struct faults {
	size_t count, shown;
	unsigned width; /* of the terminal */
};

static void
append_others(GString *out, const struct table *findings, struct faults faults, bool markdown)
{
	g_autoptr(GPtrArray) kinds = g_ptr_array_new();
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t row = faults.shown; row < faults.count; row++) {
		const char *kind = table_cell(findings, row, FINDING_KIND)->text;

		if (g_ptr_array_find_with_equal_func(kinds, kind, g_str_equal, NULL))
			continue;
		g_string_append_printf(text, "%s%s", kinds->len ? ", " : "", kind);
		g_ptr_array_add(kinds, (void *)kind);
	}
	g_string_append_printf(text, " (%zu more; --top 0 shows all)", faults.count - faults.shown);
	finding_append(out, "Also", text->str, markdown, faults.width);
}

/* The general facts are each one line, which a script may look for, except on a terminal. */
static void
append_findings(GString *out, const struct table *findings, struct faults faults, bool markdown)
{
	for (size_t row = 0; row < table_rows(findings); row++) {
		const char *label = table_cell(findings, row, FINDING_LABEL)->text,
			   *text = table_cell(findings, row, FINDING_TEXT)->text;

		if (row >= faults.shown && row < faults.count) {
			if (row == faults.shown)
				append_others(out, findings, faults, markdown);
		} else if (row < faults.count || markdown) {
			finding_append(out, label, text, markdown, faults.width);
		} else {
			g_string_append_printf(out, "%s%-*s",
					       row && row == faults.count ? "\n" : "", LABEL_WIDTH,
					       label);
			append_sentences(out, text, LABEL_WIDTH, faults.width, false);
		}
	}
	if (table_rows(findings))
		g_string_append_c(out, '\n');
}

static void
append_commands(GString *out, const struct table *findings, struct faults faults, bool markdown)
{
	const char *lead = markdown ? "\nTo look closer:\n\n" : "\nTo look closer:\n";

	for (size_t row = 0; row < table_rows(findings); row++) {
		const struct cell *command = table_cell(findings, row, FINDING_COMMAND);

		if (command->kind == CELL_NULL || (row >= faults.shown && row < faults.count))
			continue;
		g_string_append_printf(out, "%s    ", lead);
		append_prose(out, command->text, false);
		lead = "";
	}
}

bool
overview_append(GString *out, const struct overview *overview, struct view_request request,
		enum table_format format, GError **err)
{
	const bool markdown = format == FORMAT_MARKDOWN;
	const struct table *states = overview->tables[OVERVIEW_STATES];
	const size_t count = overview->diagnosis ? overview->diagnosis->findings->len : 0;
	const struct faults faults = {
		count, request.top == TOP_UNSET ? MIN(count, USUAL_FINDINGS) : count, request.width
	};

	if (request.top == TOP_UNSET)
		request.top =
			USUAL_ROWS - ROWS_FOR_A_FINDING * (unsigned)(MAX(faults.shown, 1) - 1);

	g_autoptr(View) view =
		view_new(states ? states : overview->tables[OVERVIEW_THREADS], &request, err);

	if (!view)
		return false;
	append_sentences(out, overview->headline, 0, request.width, markdown);
	g_string_append_c(out, '\n');
	append_findings(out, overview->findings, faults, markdown);
	table_append(out, view, format);
	append_commands(out, overview->findings, faults, markdown);
	return true;
}
