/* The command line: what every command is given, and how it says which options it takes. */
#pragma once

#include "cmd/options.h"
#include "lib/query/query.h"

/* One run of the program. */
struct invocation {
	const struct command *command;
	int argc; /* the command's name and what follows it */
	char **argv;
	char **words;		   /* the whole command line */
	GPtrArray *path_arguments; /* of all options; they point into the words */
	GPtrArray *paths;	   /* of the traces */
	struct filter filter;
	GPtrArray *operands; /* what is left when cli_parse() has taken the options */
	GPtrArray *queries;  /* one for each path, after cli_open() */
	const char *debug;
	bool hides_folders; /* a trace goes by its name, as what is written is for sharing */
	bool wants_help, wants_version;
	int status; /* to exit with, if there is no error */
};

struct command {
	const char *name;
	const char *operands;		   /* for the usage line */
	const char *purpose;		   /* one line */
	const char *examples;		   /* for --help, one a line */
	const struct option_spec *options; /* ends with an entry of zeros */
	void (*explain)(GString *help);	   /* optional: more for --help */
	/* Optional: what the first operand may be, for a shell to complete. */
	void (*list_operands)(void (*offer)(void *self, const char *word), void *self);
	unsigned max_operands, max_traces; /* a command that reads no trace takes no filters */
	bool (*run)(struct invocation *, GError **);
};

/*
 * Reads the options before the command, and finds the command. Returns false with no error after
 * --help or --version.
 */
bool cli_start(struct invocation *run, int argc, char **argv, GError **err);
/* Frees everything. Damage in a trace becomes the error, and an earlier one is printed. */
void cli_finish(struct invocation *run, GError **err);

/*
 * Reads the command's options into its settings, and the filters. Returns false with no error if
 * the command has nothing more to do.
 */
bool cli_parse(struct invocation *run, void *settings, GError **err);
/*
 * Opens the traces; `payloads` is as for query_open(). They are checked for damage, and closed,
 * when the command returns.
 */
bool cli_open(struct invocation *run, kind_set payloads, GError **err);

/* Returns the query of one trace, after cli_open(). */
static inline struct query *
cli_query(const struct invocation *run, size_t index)
{
	return g_ptr_array_index(run->queries, index);
}

/* Returns "evtranalyze -f TRACE", with the options that any other command needs to read it. */
char *cli_program_line(const struct invocation *run, size_t index);

/*
 * Returns the command line, for a file to record how it was made. Each path has only its last part,
 * and the -o whose value is `output` is left out, unless that is NULL.
 */
char *cli_command_without_output(const struct invocation *run, const char *output);

/* Returns the width of the terminal that an output's path means, or 0 if it is none. */
unsigned cli_terminal_width(const char *output);

/* Prints a message on standard error, made safe and after the program's name. */
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Writes all of a command's text to standard output. */
bool cli_print(const GString *text, GError **err);

extern const struct command show_command, summary_command, stats_command, why_command, svg_command,
	flame_command, report_command, export_command, record_command;
/* The list of commands ends with NULL. */
extern const struct command *const commands[];
/* Returns the command of this name, or NULL. */
const struct command *command_find(const char *name);
