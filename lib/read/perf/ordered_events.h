/* Puts a session's records in time order, by merging the runs that are already sorted. */
#pragma once

#include "lib/base/merge.h"
#include "lib/read/perf/runs.h"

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
/* Starts a merge of so many of them. */
void ordered_events_init_some(struct ordered_events *queue, const struct runs *runs, size_t first,
			      size_t count);
/* Frees a merge, which may be zeroed and never started. */
void ordered_events_clear(struct ordered_events *queue);
/* Returns the run that holds the next record, valid until the next call, or NULL at the end. */
const struct open_run *ordered_events_next(struct ordered_events *queue);
