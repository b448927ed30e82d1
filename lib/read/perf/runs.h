/* The list of a session's runs: the stretches of its files that are already in time order. */
#pragma once

#include "lib/read/perf/data_file.h"
#include "lib/read/perf/record.h"

/* A run is a stretch of whole records, of which the wanted ones are sound and in time order. */
struct record_run {
	const struct data_file *file;
	uint64_t begin, end;
	ticks first, last; /* `first` stands in for the first record's own time */
};

struct runs {
	const struct attrs *attrs;
	GArray *list;	     /* of struct record_run, in the order of the file */
	size_t merged_count; /* how many at the start of the list were merged from shorter ones */
	struct data_file *scratch;
};

/* Makes an empty list of runs. */
void runs_init(struct runs *runs, const struct attrs *attrs);
/* Frees the list and its scratch file. */
void runs_clear(struct runs *runs);
/* Appends a run, and merges some into a scratch file if the list has grown too long. */
bool runs_add(struct runs *runs, struct record_run run, GError **err);
/* Ends the list. If too many runs overlap, it merges groups of them into a scratch file. */
bool runs_seal(struct runs *runs, GError **err);
