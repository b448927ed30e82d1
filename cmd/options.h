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

/* Setters for the usual members. */
bool set_flag(void *boolean, const struct option_spec *, const char *, GError **);
bool set_text(void *const_char_pointer, const struct option_spec *, const char *, GError **);
/* Adds to a GPtrArray, made at the first use, which the command frees. */
bool add_text(void *ptr_array_pointer, const struct option_spec *, const char *, GError **);
/* A whole number up to INT_MAX. */
bool set_count(void *unsigned_int, const struct option_spec *, const char *, GError **);
/* Sets an enum to the place of the value among the words of an argument such as "a|b|c". */
bool set_choice(void *enumeration, const struct option_spec *, const char *, GError **);

struct option_group {
	const struct option_spec *specs;
	void *settings;
};

/* `groups` ends with an entry of zeros, and argv[0] is passed over. */
bool options_parse(int argc, char **argv, const struct option_group *groups, bool stop_at_operand,
		   GPtrArray *operands, GError **err);
/* "--name", or "-x" if it has none. */
char *option_spelling(const struct option_spec *spec);
void options_describe(GString *help, const char *title, const struct option_spec *specs);
void help_append_entry(GString *help, const char *term, const char *meaning);
