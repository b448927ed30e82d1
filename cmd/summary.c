#include "cmd/cli.h"
#include "lib/write/summary_text.h"
#include "lib/write/tables.h"

static const struct option_spec options[] = {
	{ "format", 0, TABLE_FORMATS, "text is the default", set_choice, 0 },
	{ 0 },
};

static bool
run_summary(struct invocation *run, GError **err)
{
	enum table_format format = FORMAT_TEXT;

	if (!cli_parse(run, &format, err) || !cli_open(run, 0, err) ||
	    !query_run(cli_query(run, 0), NULL, 0, err))
		return false;

	const struct query *query = cli_query(run, 0);
	const struct view_request request = { .for_people = format_is_for_people(format) };
	g_autoptr(Table) table = summary_table(query);
	g_autoptr(GString) out = g_string_new(NULL);

	if (format == FORMAT_CSV)
		table_name_trace(table, query->path);

	g_autoptr(View) view = view_new(table, &request, err);

	if (format == FORMAT_TEXT) {
		summary_append_text(out, query, table);
	} else if (format == FORMAT_JSON) {
		row_append_json(out, view, 0);
		g_string_append_c(out, '\n');
	} else {
		table_append(out, view, format);
	}
	return cli_print(out, err);
}

const struct command summary_command = {
	.name = "summary",
	.purpose = "say what the trace is, how much it holds and what it lacks",
	.examples = "evtranalyze -f trace.evtr summary\n"
		    "evtranalyze -f trace.dat summary --format json",
	.options = options,
	.max_traces = 1,
	.run = run_summary,
};
