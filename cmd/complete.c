#include "cmd/complete.h"

#include <string.h>

#include "cmd/fail_on.h"
#include "cmd/shared_options.h"

struct completer {
	const char *typed;
	const struct command *command;
	size_t operands;
	const struct option_spec *groups[5]; /* ends with NULL */
	GString *out;
};

static void
offer(void *self, const char *word)
{
	const struct completer *completer = self;

	if (g_str_has_prefix(word, completer->typed))
		g_string_append_printf(completer->out, "%s\n", word);
}

static void
enter_command(struct completer *completer, const struct command *command)
{
	const struct option_spec **group = completer->groups;

	completer->command = command;
	if (command)
		*group++ = command->options;
	*group++ = program_options;
	if (!command || command->max_traces) {
		*group++ = filter_options;
		*group++ = trace_options;
	}
	*group = NULL;
}

/* Returns the option that this word names, if the next word is its value. */
static const struct option_spec *
option_with_value(const struct completer *completer, const char *word)
{
	for (const struct option_spec *const *group = completer->groups; *group && *word == '-';
	     group++) {
		for (const struct option_spec *spec = *group; spec->set; spec++) {
			if ((word[1] == '-' && g_strcmp0(word + 2, spec->name) == 0) ||
			    (word[1] && word[1] == spec->letter && !word[2]))
				return spec->argument && *spec->argument != '[' ? spec : NULL;
		}
	}
	return NULL;
}

static void
offer_options(struct completer *completer)
{
	for (const struct option_spec *const *group = completer->groups; *group; group++) {
		for (const struct option_spec *spec = *group; spec->set; spec++) {
			g_autofree char *word = option_spelling(spec);

			offer(completer, word);
		}
	}
}

/* An argument in lower case, such as "light|dark", lists its values. One in capitals names them. */
static void
offer_values(struct completer *completer, const struct option_spec *spec)
{
	g_auto(GStrv) choices =
		g_strsplit(g_ascii_islower(*spec->argument) ? spec->argument : "", "|", 0);

	if (spec->set == set_finding_kinds)
		list_finding_kinds(offer, completer);
	for (char **choice = choices; *choice; choice++)
		offer(completer, *choice);
}

static void
offer_operands(struct completer *completer)
{
	for (const struct command *const *command = commands; !completer->command && *command;
	     command++)
		offer(completer, (*command)->name);
	if (completer->command && completer->command->list_operands && !completer->operands)
		completer->command->list_operands(offer, completer);
}

int
print_completions(char *const *words)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct completer completer = { .out = out };
	const struct option_spec *awaiting = NULL;

	enter_command(&completer, NULL);
	for (; words[0] && words[1]; words++) {
		if (awaiting || **words == '-')
			awaiting = awaiting ? NULL : option_with_value(&completer, *words);
		else if (completer.command)
			completer.operands++;
		else
			enter_command(&completer, command_find(*words));
	}
	completer.typed = *words ? *words : "";
	if (awaiting)
		offer_values(&completer, awaiting);
	else if (*completer.typed == '-')
		offer_options(&completer);
	else
		offer_operands(&completer);
	return cli_print(out, NULL) ? 0 : ERROR_FAILED;
}
