/* Reading options from their tables, and the help that those tables make. */
#include "cmd/options.h"

#include <getopt.h>
#include <stdint.h>
#include <string.h>

#define HELP_COLUMN 26
/* getopt_long's value for an option: its place among all of them, clear of any letter. */
#define FIRST_CODE 256

bool
set_flag(void *boolean, const struct option_spec *spec G_GNUC_UNUSED,
	 const char *value G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
	*(bool *)boolean = true;
	return true;
}

bool
set_text(void *const_char_pointer, const struct option_spec *spec G_GNUC_UNUSED, const char *value,
	 GError **err G_GNUC_UNUSED)
{
	*(const char **)const_char_pointer = value;
	return true;
}

bool
add_text(void *ptr_array_pointer, const struct option_spec *spec G_GNUC_UNUSED, const char *value,
	 GError **err G_GNUC_UNUSED)
{
	GPtrArray **texts = ptr_array_pointer;

	if (!*texts)
		*texts = g_ptr_array_new();
	g_ptr_array_add(*texts, (char *)value);
	return true;
}

char *
option_spelling(const struct option_spec *spec)
{
	return spec->name ? g_strconcat("--", spec->name, NULL)
			  : g_strdup_printf("-%c", spec->letter);
}

bool
set_count(void *unsigned_int, const struct option_spec *spec, const char *value, GError **err)
{
	g_autofree char *option = option_spelling(spec);
	guint64 count;

	if (!g_ascii_string_to_unsigned(value, 10, 0, INT_MAX, &count, NULL))
		return misuse(err, "%s %s: it needs a whole number", option, value);
	*(unsigned *)unsigned_int = (unsigned)count;
	return true;
}

bool
set_positive(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	const unsigned *number = member;

	return set_count(member, spec, value, err) &&
	       (*number || misuse(err, "--%s takes a number from 1 to %d", spec->name, INT_MAX));
}

bool
parse_rank(unsigned *rank, const struct option_spec *spec, const char *value, const char *of,
	   unsigned last, GError **err)
{
	*rank = 1;
	if (value && !set_count(rank, spec, value, err))
		return false;
	return (*rank >= 1 && *rank <= last) ||
	       misuse(err, "--%s counts from 1, the longest %s, to %u", spec->name, of, last);
}

bool
set_choice(void *enumeration, const struct option_spec *spec, const char *value, GError **err)
{
	g_auto(GStrv) words = g_strsplit(spec->argument, "|", 0);
	g_autofree char *option = option_spelling(spec);

	for (unsigned i = 0; words[i]; i++) {
		if (strcmp(words[i], value) == 0) {
			*(unsigned *)enumeration = i;
			return true;
		}
	}
	return misuse(err, "%s %s: it takes %s", option, value, spec->argument);
}

struct known_option {
	const struct option_spec *spec;
	const struct option_group *group;
};

struct parser {
	GArray *known, *long_options;
	GString *letters;
};

static int
argument_need(const struct option_spec *spec)
{
	if (!spec->argument)
		return no_argument;
	return spec->argument[0] == '[' ? optional_argument : required_argument;
}

static void
add_option(const struct parser *parser, const struct option_spec *spec,
	   const struct option_group *group)
{
	const struct option long_option = { spec->name, argument_need(spec), NULL,
					    FIRST_CODE + (int)parser->known->len };

	g_array_append_vals(parser->known, &(struct known_option){ spec, group }, 1);
	if (spec->name)
		g_array_append_val(parser->long_options, long_option);
	if (spec->letter)
		g_string_append_printf(parser->letters, "%c%.*s", spec->letter, argument_need(spec),
				       "::");
}

/* Finds the option for a code from getopt_long(). If two share a letter, the first wins. */
static const struct known_option *
find_option(const struct parser *parser, int code)
{
	for (size_t i = 0; code && i < parser->known->len; i++) {
		const struct known_option *known =
			&g_array_index(parser->known, struct known_option, i);

		if (code == known->spec->letter || code == FIRST_CODE + (int)i)
			return known;
	}
	return NULL;
}

static bool
takes_path(const struct option_spec *spec)
{
	static const char *const arguments[] = { "TRACE", "PATH", "FILE", "DIR", "BASENAME", NULL };

	return spec->argument && g_strv_contains(arguments, spec->argument);
}

static bool
take_option(const struct parser *parser, int code, const char *word, GError **err)
{
	const struct known_option *known =
		find_option(parser, code == ':' || code == '?' ? optopt : code);

	if (code == ':' && known)
		return misuse(err, "%s needs a value: %s", word, known->spec->argument);
	if (code == '?' && known)
		return misuse(err, "%s: it takes no value", word);
	if (!known && optopt)
		return misuse(err, "unknown option -%c; --help lists them", optopt);
	if (!known)
		return misuse(err, "unknown option %s; --help lists them", word);
	if (known->group->paths && takes_path(known->spec))
		g_ptr_array_add(known->group->paths, optarg);
	return known->spec->set((char *)known->group->settings + known->spec->offset, known->spec,
				optarg, err);
}

bool
options_parse(int argc, char **argv, const struct option_group *groups, bool stop_at_operand,
	      GPtrArray *operands, GError **err)
{
	g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(struct known_option));
	g_autoptr(GArray) long_options = g_array_new(TRUE, FALSE, sizeof(struct option));
	g_autoptr(GString) letters = g_string_new(stop_at_operand ? "+:" : "-:");
	const struct parser parser = { known, long_options, letters };

	for (; groups->specs; groups++)
		for (const struct option_spec *spec = groups->specs; spec->set; spec++)
			add_option(&parser, spec, groups);
	optind = 0;
	for (int code;
	     (code = getopt_long(argc, argv, letters->str,
				 &g_array_index(long_options, struct option, 0), NULL)) != -1;) {
		if (code == 1)
			g_ptr_array_add(operands, optarg);
		else if (!take_option(&parser, code, argv[optind - 1], err))
			return false;
	}
	while (optind < argc)
		g_ptr_array_add(operands, argv[optind++]);
	return true;
}

void
help_append_entry(GString *help, const char *term, const char *meaning)
{
	const bool fits = strlen(term) + 4 <= HELP_COLUMN;

	g_string_append_printf(help, "  %s%s%*s%s\n", term, fits ? "" : "\n",
			       fits ? HELP_COLUMN - 2 - (int)strlen(term) : HELP_COLUMN, "",
			       meaning);
}

void
options_describe(GString *help, const char *title, const struct option_spec *specs)
{
	g_string_append_printf(help, "\n%s:\n", title);
	for (const struct option_spec *spec = specs; spec->set; spec++) {
		g_autoptr(GString) term = g_string_new(NULL);

		if (spec->letter)
			g_string_append_printf(term, "-%c%s", spec->letter, spec->name ? ", " : "");
		if (spec->name)
			g_string_append_printf(term, "--%s", spec->name);
		if (spec->argument)
			g_string_append_printf(term, "%s%s",
					       argument_need(spec) == required_argument ? " " : "",
					       spec->argument);
		help_append_entry(help, term->str, spec->help);
	}
}
