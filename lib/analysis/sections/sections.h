/* The results of `stats spans`, for callers that need more than its table. */
#pragma once

#include "lib/analysis/aggregate/distribution.h"
#include "lib/analysis/analysis.h"

#define LONGEST_OF_A_NAME 3

/* A whole section that ends in the selection. */
struct found_section {
	struct range range;
	const struct thread *thread;	   /* that began it */
	char *name;			   /* in full, as in "request 11" */
	bool is_async;			   /* so its thread may have done other things meanwhile */
	const struct section_group *group; /* NULL if there were too many names */
	const struct thread *ender;	   /* differs from `thread` only if it is asynchronous */
};

/* The sections whose names differ only in their numbers. */
struct section_group {
	char *name; /* as in "request *" */
	uint64_t count;
	ticks median; /* within 1% */
	const struct distribution *lengths;
	struct found_section longest[LONGEST_OF_A_NAME]; /* as many as `count`; the longest first */
};

/* These take a finished run, which owns the groups and the sections. It may be finished again. */

/* Returns a new array of each struct section_group that has a whole section. */
GPtrArray *sections_groups(const struct analysis_run *run);
/* Returns a length that no section exceeds, selected or not, unless it is asynchronous. */
ticks sections_longest_in_a_thread(const struct analysis_run *run);
/* Returns the section that the options' `name` and `rank` choose. Fails if there is none. */
const struct found_section *sections_chosen(const struct analysis_run *run, GError **err);
