/* What all commands share: the options before them, the filters, messages, and opening traces. */
#include "cmd/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cmd/help.h"
#include "cmd/progress.h"
#include "cmd/shared_options.h"
#include "cmd/usage_hints.h"
#include "lib/base/outfile.h"
#include "lib/base/text.h"

void
cli_note(const char *format, ...)
{
	g_autoptr(GString) safe = g_string_new("evtranalyze: ");
	va_list args;

	va_start(args, format);

	g_autofree char *text = g_strdup_vprintf(format, args);

	va_end(args);
	progress_hide();
	append_safe(safe, text, strlen(text));
	g_string_replace(safe, "\\x0a  ", "\n  ", 0); /* a message may go on, indented */
	fprintf(stderr, "%s\n", safe->str);
}

bool
cli_print(const GString *text, GError **err)
{
	progress_hide();
	return outfile_save("-", text->str, text->len, err);
}

unsigned
cli_terminal_width(const char *output)
{
	const char *asked = g_getenv("COLUMNS");
	struct winsize size;
	guint64 columns;

	if (strcmp(output, "-") != 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
		return 0;
	return asked && g_ascii_string_to_unsigned(asked, 10, 0, UINT16_MAX, &columns, NULL)
		       ? (unsigned)columns
		       : size.ws_col;
}

/* Prints the text for --help or --version. Returns false if neither was given. */
static bool
print_help_or_version(const struct invocation *run, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (run->wants_help && run->command)
		describe_command(text, run->command);
	else if (run->wants_help)
		describe_program(text);
	else if (run->wants_version)
		g_string_append(text, "evtranalyze " VERSION "\n");
	else
		return false;
	cli_print(text, err);
	return true;
}

const struct command *
command_find(const char *name)
{
	for (const struct command *const *command = commands; *command; command++)
		if (strcmp((*command)->name, name) == 0)
			return *command;
	return NULL;
}

bool
cli_start(struct invocation *run, int argc, char **argv, GError **err)
{
	run->path_arguments = g_ptr_array_new();

	const struct option_group groups[] = {
		{ trace_options, run, run->path_arguments },
		{ filter_options, &run->filter, NULL },
		{ program_options, run, NULL },
		{ 0 },
	};

	run->words = argv;
	run->paths = g_ptr_array_new();
	run->operands = g_ptr_array_new();
	run->queries = g_ptr_array_new_with_free_func((GDestroyNotify)query_close);
	if (!options_parse(argc, argv, groups, true, run->operands, err))
		return false;
	run->argc = (int)run->operands->len;
	run->argv = argv + argc - run->argc;
	g_ptr_array_set_size(run->operands, 0);
	if (run->argc && strcmp(run->argv[0], "help") == 0) {
		run->wants_help = true;
		run->argv++;
		run->argc--;
	}
	run->command = run->argc ? command_find(run->argv[0]) : NULL;
	if (print_help_or_version(run, err))
		return false;
	return run->command || explain_missing_command(run, err);
}

bool
cli_parse(struct invocation *run, void *settings, GError **err)
{
	const struct command *command = run->command;
	/* For a command that reads no trace, the list ends before the filters. */
	const struct option_group groups[] = {
		{ command->options, settings, run->path_arguments },
		{ program_options, run, NULL },
		{ command->max_traces ? filter_options : NULL, &run->filter, NULL },
		{ trace_options, run, run->path_arguments },
		{ 0 },
	};

	/* The operands of such a command are another program's command line. */
	if (!options_parse(run->argc, run->argv, groups, !command->max_traces, run->operands,
			   err) ||
	    print_help_or_version(run, err))
		return false;
	if (command->max_traces && !run->paths->len)
		return explain_missing_trace(run, err);
	if (run->paths->len > command->max_traces)
		return misuse(err, "%s takes %s%.0u trace%s, and -f was given %u", command->name,
			      command->max_traces ? "at most " : "no", command->max_traces,
			      command->max_traces > 1 ? "s" : "", run->paths->len);
	return run->operands->len <= command->max_operands ||
	       explain_stray_word(run, command->max_operands, err);
}

bool
cli_open(struct invocation *run, kind_set payloads, GError **err)
{
	bool reads_standard_input = false;

	progress_show();
	for (size_t i = 0; i < run->paths->len; i++) {
		const char *path = g_ptr_array_index(run->paths, i);

		if (strcmp(path, "-") == 0) {
			if (reads_standard_input)
				return misuse(err, "standard input can be only one of the traces");
			if (isatty(STDIN_FILENO))
				return misuse(
					err, "-f - reads a pipe, and standard input is a terminal");
			reads_standard_input = true;
		}

		struct query *query = query_open(path, &run->filter, payloads, err);

		if (!query)
			return false;
		/* Messages name the trace by its path, and some are quoted in the output. */
		if (run->hides_folders) {
			g_free(query->path);
			query->path = g_strdup(query->name);
		}
		g_ptr_array_add(run->queries, query);
	}
	return true;
}

char *
cli_program_line(const struct invocation *run, size_t index)
{
	const GArray *idle = run->filter.idle;
	const char *path = g_ptr_array_index(run->paths, index);
	g_autofree char *name = g_path_get_basename(path);
	GString *line = g_string_new("evtranalyze -f ");

	append_shell_word(line, run->hides_folders ? name : path);
	if (run->filter.hz)
		g_string_append_printf(line, " --hz %" PRIu64, run->filter.hz);
	for (size_t i = 0; idle && i < idle->len; i++)
		g_string_append_printf(line, "%s0x%" PRIx64, i ? "," : " --idle ",
				       g_array_index(idle, task_id, i));
	return g_string_free(line, FALSE);
}

static bool
share_an_end(const char *one, const char *other)
{
	return other && strchr(one, '\0') == strchr(other, '\0');
}

/* A path is all of its word, or follows the option there, as in --file=PATH. */
static char *
without_folders(const struct invocation *run, const char *word)
{
	for (size_t i = 0; i < run->path_arguments->len; i++) {
		const char *path = run->path_arguments->pdata[i];

		if (*path && share_an_end(word, path)) {
			g_autofree char *name = g_path_get_basename(path);

			return g_strdup_printf("%.*s%s", (int)(path - word), word, name);
		}
	}
	return g_strdup(word);
}

char *
cli_command_without_output(const struct invocation *run, const char *output)
{
	GString *command = g_string_new("evtranalyze");

	/* The value is found by its address, since another option's value may look like -o. */
	for (char **word = run->words + 1; *run->words && *word; word++) {
		g_autofree char *shown = without_folders(run, *word);

		if (output && word[1] == output)
			word++;
		else if (!share_an_end(*word, output))
			append_shell_word(g_string_append_c(command, ' '), shown);
	}
	return g_string_free(command, FALSE);
}

static void
print_debug(const struct query *query)
{
	g_autofree char *text = trace_debug_text(query->trace);

	cli_note("%s: %s", query->path, text);
}

/* Damage may be why the command failed, and it outranks a limit that was passed. */
static void
report_damage(const struct query *query, GError **err)
{
	GError *damage = NULL;

	if (query_check(query, &damage))
		return;
	if (*err)
		cli_note("%s", (*err)->message);
	g_clear_error(err);
	g_propagate_error(err, damage);
}

void
cli_finish(struct invocation *run, GError **err)
{
	progress_hide();
	for (size_t i = 0; i < run->queries->len; i++) {
		const struct query *query = cli_query(run, i);
		const char *notice = query->info->notice;

		if (run->debug)
			print_debug(query);
		if (notice)
			cli_note("%s: %s", query->path, notice);
		report_damage(query, err);
	}
	g_ptr_array_unref(run->queries);
	g_ptr_array_unref(run->operands);
	g_ptr_array_unref(run->paths);
	filter_clear(&run->filter);
	g_ptr_array_unref(run->path_arguments);
}
