/* The command line: what every command is given, and how it says which options it takes. */
#pragma once

#include "lib/base/error.h"
#include "lib/trace/query.h"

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
/* A whole number that fits an unsigned. */
bool set_count(void *unsigned_int, const struct option_spec *, const char *, GError **);
/* Sets an enum to the place of the value among the words of an argument such as "a|b|c". */
bool set_choice(void *enumeration, const struct option_spec *, const char *, GError **);

/* One run of the program. */
struct invocation {
	const struct command *command;
	int argc; /* the command's name and what follows it */
	char **argv;
	char *command_line; /* all of it, quoted for a shell */
	GPtrArray *paths;   /* of the traces */
	struct filter filter;
	GPtrArray *operands; /* what is left when cli_parse() has taken the options */
	GPtrArray *queries;  /* one for each path, after cli_open() */
	const char *debug;
	bool finished; /* --help or --version has been answered */
};

struct command {
	const char *name;
	const char *operands;		   /* for the usage line */
	const char *purpose;		   /* one line */
	const char *examples;		   /* for --help, one a line */
	const struct option_spec *options; /* ends with an entry of zeros */
	void (*explain)(GString *help);	   /* optional: more for --help */
	unsigned max_operands, max_traces; /* a command that reads no trace takes no filters */
	bool (*run)(struct invocation *, GError **);
};

/*
 * Reads the command's options into its settings, and the filters. False with no error if the
 * command has nothing more to do.
 */
bool cli_parse(struct invocation *run, void *settings, GError **err);
/*
 * Opens the traces; `payloads` is as for query_open(). They are checked for damage, and closed,
 * when the command returns.
 */
bool cli_open(struct invocation *run, kind_set payloads, GError **err);

static inline struct query *
cli_query(const struct invocation *run, size_t index)
{
	return g_ptr_array_index(run->queries, index);
}

/* One line on standard error, with the program's name before it, and made safe. */
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Writes all of a command's text to standard output. */
bool cli_print(const GString *text, GError **err);

extern const struct command show_command, summary_command, stats_command, svg_command;
