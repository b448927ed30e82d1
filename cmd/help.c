#include "cmd/help.h"

#include "cmd/shared_options.h"

void
describe_program(GString *help)
{
	g_string_append(
		help,
		"usage: evtranalyze -f TRACE COMMAND [OPTION]...\n\n"
		"What ran where, and why did my thread wait? Answers from a scheduler trace.\n\n"
		"Commands:\n");
	for (const struct command *const *command = commands; *command; command++)
		help_append_entry(help, (*command)->name, (*command)->purpose);
	options_describe(help, "Before the command", trace_options);
	options_describe(help, "Filters, for every command that reads a trace", filter_options);
	options_describe(help, "Other options", program_options);
	g_string_append(help, "\nStart with:\n"
			      "  evtranalyze -f TRACE stats\n"
			      "  evtranalyze -f TRACE svg -o timeline.svg\n"
			      "\n`man evtranalyze-formats` says how to record a trace, and "
			      "`man evtranalyze-cases` works through five.\n");
}

void
describe_command(GString *help, const struct command *command)
{
	g_auto(GStrv) examples = g_strsplit(command->examples, "\n", 0);

	g_string_append_printf(help, "usage: evtranalyze %s%s [OPTION]...%s%s\n\n%c%s.\n",
			       command->max_traces ? "-f TRACE " : "", command->name,
			       command->operands ? " " : "",
			       command->operands ? command->operands : "",
			       g_ascii_toupper(*command->purpose), command->purpose + 1);
	if (command->explain)
		command->explain(help);
	options_describe(help, "Options", command->options);
	if (command->max_traces)
		options_describe(help, "Filters", filter_options);
	g_string_append(help, "\nExamples:\n");
	for (char **example = examples; *example; example++)
		if (**example)
			g_string_append_printf(help, "  %s\n", *example);
}
