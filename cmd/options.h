/* Options as tables, from which both the parser and the help are made. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"

struct option_spec {
	const char *name;     /* without the dashes; NULL if there is only a letter */
	char letter;	      /* 0 if none */
	const char *argument; /* as --help shows it; NULL for a flag; "[=N]" if it is optional */
	const char *help;
	/* Gets the address of its member of the settings, and the argument or NULL. */
	bool (*set)(void *member, const struct option_spec *, const char *value, GError **);
	size_t offset; /* of that member */
};

/* Sets a bool to true. */
bool set_flag(void *boolean, const struct option_spec *, const char *, GError **);
/* Points a const char * at the argument. */
bool set_text(void *const_char_pointer, const struct option_spec *, const char *, GError **);
/* Adds to a GPtrArray, made at the first use, which the command frees. */
bool add_text(void *ptr_array_pointer, const struct option_spec *, const char *, GError **);
/* Parses a whole number, up to INT_MAX, into an unsigned int. */
bool set_count(void *unsigned_int, const struct option_spec *, const char *, GError **);
/* Does the same, from 1. */
bool set_positive(void *unsigned_int, const struct option_spec *, const char *, GError **);
/* Sets an enum to the place of the value among the words of an argument such as "a|b|c". */
bool set_choice(void *enumeration, const struct option_spec *, const char *, GError **);
/*
 * Parses the optional N of --worst, which ranks waits or spans, as `of` says. It is 1 by default.
 */
bool parse_rank(unsigned *rank, const struct option_spec *, const char *value, const char *of,
		unsigned last, GError **);

struct option_group {
	const struct option_spec *specs;
	void *settings;
	GPtrArray *paths; /* gets each argument that is a path; may be NULL */
};

/*
 * Applies the options after argv[0], and adds the other words to `operands`. `groups` ends with an
 * entry of zeros.
 */
bool options_parse(int argc, char **argv, const struct option_group *groups, bool stop_at_operand,
		   GPtrArray *operands, GError **err);
/* Returns "--name", or "-x" if the option has no long name. */
char *option_spelling(const struct option_spec *spec);
/* Appends the help for a table of options, under a title. */
void options_describe(GString *help, const char *title, const struct option_spec *specs);
/* Appends a term and its meaning, in two columns. */
void help_append_entry(GString *help, const char *term, const char *meaning);
