/* The options that say what a span is, and which one is meant, for every command that has them. */
#pragma once

#include "cmd/cli.h"
#include "lib/analysis/sections/request.h"

/* Parses the optional N of --worst into an unsigned int. */
bool set_section_rank(void *rank, const struct option_spec *, const char *, GError **);

/* clang-format off */
/* Entries for a table of options, given the offset of a struct section_globs in the settings. */
#define SECTION_OPTIONS(base) \
	{ "begin", 0, "GLOB", "a span begins at each event of this name, or marker of this text", \
	  set_text, (base) + offsetof(struct section_globs, begin) }, \
	{ "end", 0, "GLOB", "and ends at such an event in the same thread", \
	  set_text, (base) + offsetof(struct section_globs, end) }

/* Those, and the entries that choose one span, given the offset of a struct section_request. */
#define SECTION_CHOICE_OPTIONS(base) \
	{ "span", 0, "GLOB", "the longest span of this name", \
	  set_text, (base) + offsetof(struct section_request, name) }, \
	{ "worst", 0, "[=N]", "the Nth longest instead", \
	  set_section_rank, (base) + offsetof(struct section_request, rank) }, \
	SECTION_OPTIONS((base) + offsetof(struct section_request, globs))
/* clang-format on */

/* Fails unless both globs were given, or neither. */
bool section_options_check(struct section_globs globs, GError **err);
