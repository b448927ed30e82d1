#include "cmd/usage_hints.h"

#include <string.h>

#include "lib/analysis/analysis.h"
#include "lib/base/text.h"

static void
append_words(GString *line, char *const *from, char *const *to, const char *except)
{
	for (char *const *word = from; word < to; word++) {
		const bool introduces_it =
			except && word + 1 < to && word[1] == except && g_strcmp0(*word, "-f") == 0;

		if (*word != except && !introduces_it)
			append_shell_word(g_string_append_c(line, ' '), *word);
	}
}

/*
 * Returns the command line with `trace` (one of its words, or NULL) after -f, and `command` added.
 */
static char *
rewrite(const struct invocation *run, const char *trace, const char *command)
{
	GString *line = g_string_new("evtranalyze");

	if (!run->paths->len)
		append_shell_word(g_string_append(line, " -f "), trace ? trace : "TRACE");
	append_words(line, run->words + 1, run->argv, trace);
	if (command)
		g_string_append_printf(line, " %s", command);
	append_words(line, run->argv, run->argv + run->argc, trace);
	return g_string_free(line, FALSE);
}

static bool
looks_like_a_trace(const char *word)
{
	return strcmp(word, "-") == 0 || g_file_test(word, G_FILE_TEST_EXISTS);
}

bool
explain_missing_trace(const struct invocation *run, GError **err)
{
	const char *trace = NULL;

	for (size_t i = 0; i < run->operands->len && !trace; i++) {
		const char *operand = g_ptr_array_index(run->operands, i);

		if (!analysis_find(operand) &&
		    (looks_like_a_trace(operand) || strchr(operand, '.')))
			trace = operand;
	}
	for (int i = 1; i + 1 < run->argc && !trace; i++)
		if (strcmp(run->argv[i], "-f") == 0 && looks_like_a_trace(run->argv[i + 1]))
			trace = run->argv[i + 1];

	g_autofree char *line = rewrite(run, trace, NULL);

	return misuse(err, "name the trace with -f, before the command: %s", line);
}

bool
explain_missing_command(const struct invocation *run, GError **err)
{
	const char *word = run->argc ? run->argv[0] : NULL;
	const char *trace = word && !run->paths->len && looks_like_a_trace(word) ? word : NULL;
	const char *next = trace ? run->argv[1] : word;
	g_autoptr(GString) names = g_string_new(NULL);

	if (!next || analysis_find(next) || command_find(next)) {
		g_autofree char *line =
			rewrite(run, trace, next && command_find(next) ? NULL : "stats");

		return misuse(err, "%s: %s%s",
			      trace ? "name the trace with -f" : "a command is missing", line,
			      word || run->paths->len ? "" : " (--help says more)");
	}
	if (run->paths->len && looks_like_a_trace(next))
		return misuse(err, "each trace needs a -f of its own: -f %s", next);
	for (const struct command *const *command = commands; *command; command++)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*command)->name);
	return misuse(err, "no command \"%s\"; there are %s", next, names->str);
}

/* Returns the word that is `distance` before this one on the command line, or "". */
static const char *
word_before(const struct invocation *run, const char *word, int distance)
{
	for (int i = distance; i < run->argc; i++)
		if (run->argv[i] == word)
			return run->argv[i - distance];
	return "";
}

bool
explain_stray_word(const struct invocation *run, size_t place, GError **err)
{
	const char *word = g_ptr_array_index(run->operands, place), *name = run->command->name;
	const char *last = word_before(run, word, 1), *option = word_before(run, word, 2);

	if (g_str_has_prefix(last, "--") && !strchr(last, '='))
		return misuse(err, "%s: unexpected \"%s\"; if it is for %s, write %s=%s", name,
			      word, last, last, word);
	if (strcmp(option, "--thread") == 0 || strcmp(option, "--title") == 0)
		return misuse(err,
			      "%s: unexpected \"%s\"; text with a space needs quotes: %s '%s %s'",
			      name, word, option, last, word);
	if (strchr(word, '.'))
		return misuse(err, "%s: unexpected \"%s\"; -f names a trace, and -o an output",
			      name, word);
	return misuse(err, "%s: unexpected \"%s\"; see evtranalyze %s --help", name, word, name);
}
