/* The options that help to name the causes of sleeps, for every command that does. */
#pragma once

#include "cmd/cli.h"
#include "lib/analysis/analysis.h"
#include "lib/analysis/offcpu/rules.h"
#include "lib/symbols/symbols.h"

/* Adds a file's rules to a struct rules *, which is made at the first use. */
bool set_rules(void *rules_pointer, const struct option_spec *, const char *path, GError **);
/* Reads a copy of /proc/kallsyms into a struct symbols *. */
bool set_kallsyms(void *symbols_pointer, const struct option_spec *, const char *path, GError **);
/* Points a const char * at the name of a folder. */
bool set_folder(void *const_char_pointer, const struct option_spec *, const char *path, GError **);
/* Parses a duration other than 0 into a uint64_t of nanoseconds. */
bool set_duration(void *ns, const struct option_spec *, const char *, GError **);

/* Entries for a table of options, given the offset of the analysis_options in the settings. */
/* clang-format off */
#define SYMBOL_OPTIONS(base) \
	{ "kallsyms", 0, "FILE", "the traced kernel's /proc/kallsyms, to name its frames", \
	  set_kallsyms, (base) + offsetof(struct analysis_options, symbols) }, \
	{ "symfs", 0, "DIR", "a copy of the traced machine's files, to name user frames", \
	  set_folder, (base) + offsetof(struct analysis_options, symfs) }
#define OFFCPU_OPTIONS(base) \
	{ "max-sleep", 0, "DURATION", "leave out voluntary sleeps longer than this", \
	  set_duration, (base) + offsetof(struct analysis_options, max_sleep_ns) }, \
	CAUSE_OPTIONS(base)
#define CAUSE_OPTIONS(base) \
	{ "rules", 0, "FILE", "more causes, each PRIORITY stack|syscall|caller GLOB CAUSE", \
	  set_rules, (base) + offsetof(struct analysis_options, rules) }, \
	SYMBOL_OPTIONS(base), \
	{ "machine", 0, "NAME", "whose system call numbers these are, as in aarch64", \
	  set_text, (base) + offsetof(struct analysis_options, machine) }
/* clang-format on */

/* Frees the rules and symbols that these options have read. */
void offcpu_options_clear(struct analysis_options *options);
