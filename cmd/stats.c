#include "cmd/cli.h"
#include "lib/analysis/question.h"
#include "lib/write/tables.h"

struct settings {
	enum table_format format;
	struct view_request view;
	struct asking asking;
};

static const struct option_spec options[] = {
	{ "format", 0, TABLE_FORMATS,
	  "CSV and JSON have every row and column, in whole nanoseconds", set_choice,
	  offsetof(struct settings, format) },
	{ "sort", 0, "COLUMN[:asc|:desc]", "by this column; amounts go from the largest down",
	  set_text, offsetof(struct settings, view.sort) },
	{ "top", 0, "N", "only the first N rows; 0 is all, and text has 20", set_count,
	  offsetof(struct settings, view.top) },
	{ "columns", 0, "A,B,...|all", "these columns, in this order", set_text,
	  offsetof(struct settings, view.columns) },
	{ "by", 0, GROUPINGS, "a row for each of these", set_choice,
	  offsetof(struct settings, asking.by) },
	{ 0 },
};

static void
explain(GString *help)
{
	g_string_append(help, "\nWith no TABLE, an overview. Tables:\n");
	for (const struct question *const *question = questions; *question; question++) {
		g_autofree char *term =
			g_strjoin(" ", (*question)->name, (*question)->operands, NULL);

		help_append_entry(help, term, (*question)->purpose);
	}
}

static bool
no_such_table(const char *name, GError **err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct question *const *question = questions; *question; question++)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*question)->name);
	return misuse(err, "stats: no table \"%s\"; there are %s", name, names->str);
}

static bool
check_asking(const struct question *question, struct asking *asking, const GPtrArray *operands,
	     GError **err)
{
	if (operands->len != 1 + question->operand_count)
		return misuse(err, "usage: evtranalyze -f TRACE stats %s%s%s", question->name,
			      question->operands ? " " : "",
			      question->operands ? question->operands : "");
	asking->operands = (const char *const *)operands->pdata + 1;
	if (asking->by == BY_UNSET)
		asking->by = question->usual_grouping;
	else if (!(question->groupings & GROUPING(asking->by)))
		return misuse(err, "stats %s cannot be grouped that way", question->name);
	return true;
}

static bool
run_stats(struct invocation *run, GError **err)
{
	struct settings settings = { .view.top = TOP_UNSET, .asking.by = BY_UNSET };

	if (!cli_parse(run, &settings, err))
		return false;

	const char *name = run->operands->len ? g_ptr_array_index(run->operands, 0) : "";
	const struct question *question = question_find(name);

	if (!question)
		return no_such_table(name, err);
	if (!check_asking(question, &settings.asking, run->operands, err) ||
	    !cli_open(run, question->payloads, err))
		return false;

	g_autoptr(Table) table = question->answer(cli_query(run, 0), &settings.asking, err);
	g_autoptr(GString) out = g_string_new(NULL);

	if (table && settings.format == FORMAT_CSV)
		table_name_trace(table, query_path(cli_query(run, 0)));
	settings.view.for_people = format_is_for_people(settings.format);

	g_autoptr(View) view = table ? view_new(table, &settings.view, err) : NULL;

	if (!view)
		return false;
	table_append(out, view, settings.format);
	return cli_print(out, err);
}

const struct command stats_command = {
	.name = "stats",
	.operands = "[TABLE]",
	.purpose = "give the numbers: where the time went, and why",
	.examples = "evtranalyze -f trace.dat stats\n"
		    "evtranalyze -f trace.dat stats threads --sort wait_max --top 5\n"
		    "evtranalyze -f trace.evtr stats completion io Start Done",
	.options = options,
	.explain = explain,
	.max_operands = 4,
	.max_traces = 1,
	.run = run_stats,
};
