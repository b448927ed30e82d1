/* Puts a session's records in time order, by merging the runs that are already sorted. */
#pragma once

#include "lib/base/merge.h"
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

/* A run that is being read. */
struct open_run {
	const struct record_run *run; /* NULL once it has ended */
	struct window window;
	uint64_t offset, next_offset;
	struct perf_record record;
};

struct ordered_events {
	const struct attrs *attrs;
	const struct record_run **waiting; /* by their first time */
	size_t count, started;
	ticks next_start;
	struct open_run *open; /* in the order of the file, which settles ties */
	size_t open_count, max_open;
	struct open_run *current;
	struct merge merge;
	const struct data_file *unreadable; /* a file that changed while it was read */
	uint64_t unreadable_offset;
};

/* Starts a merge of all the runs. */
void ordered_events_init(struct ordered_events *queue, const struct runs *runs);
/* Frees a merge, which may be zeroed and never started. */
void ordered_events_clear(struct ordered_events *queue);
/* Returns the run that holds the next record, valid until the next call, or NULL at the end. */
const struct open_run *ordered_events_next(struct ordered_events *queue);
