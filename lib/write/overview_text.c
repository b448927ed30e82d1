#include "lib/write/overview_text.h"

#define USUAL_ROWS 6

static void
append_findings(GString *out, const struct table *findings, bool markdown)
{
	for (size_t row = 0; row < table_rows(findings); row++) {
		const char *label = table_cell(findings, row, FINDING_LABEL)->text;

		if (markdown)
			g_string_append_printf(out, "- **%s:** ", label);
		else
			g_string_append_printf(out, "%-13s", label);
		append_prose(out, table_cell(findings, row, FINDING_TEXT)->text, markdown);
	}
	if (table_rows(findings))
		g_string_append_c(out, '\n');
}

static void
append_commands(GString *out, const struct table *findings, bool markdown)
{
	const char *lead = markdown ? "\nTo look closer:\n\n" : "\nTo look closer:\n";

	for (size_t row = 0; row < table_rows(findings); row++) {
		const struct cell *command = table_cell(findings, row, FINDING_COMMAND);

		if (command->kind == CELL_NULL)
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

	request.top = request.top == TOP_UNSET ? USUAL_ROWS : request.top;

	g_autoptr(View) view =
		view_new(states ? states : overview->tables[OVERVIEW_THREADS], &request, err);

	if (!view)
		return false;
	append_prose(out, overview->headline, markdown);
	g_string_append_c(out, '\n');
	append_findings(out, overview->findings, markdown);
	table_append(out, view, format);
	append_commands(out, overview->findings, markdown);
	return true;
}
