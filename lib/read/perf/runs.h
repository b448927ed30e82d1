/* The records of a recording in time order, from the stretches of it that are so already. */
#pragma once

#include "lib/base/merge.h"
#include "lib/read/perf/record.h"
#include "lib/read/perf/volume.h"

/* Whole records, of which the wanted ones are sound and in time order. */
struct run {
	const struct volume *volume;
	uint64_t begin, end;
	ticks first, last; /* `first` stands in for the first record's own time */
};

struct runs {
	const struct attrs *attrs;
	GArray *list;	/* of struct run, in the order of the file */
	size_t settled; /* so many at its start have been merged from shorter ones */
	struct volume *scratch;
};

void runs_init(struct runs *runs, const struct attrs *attrs);
void runs_clear(struct runs *runs);
bool runs_add(struct runs *runs, struct run run, GError **err);
/* After the last runs_add(). */
bool runs_seal(struct runs *runs, GError **err);

/* A run that is being read. */
struct open_run {
	const struct run *run; /* NULL once it has ended */
	struct window window;
	uint64_t offset, next_offset;
	struct record record;
};

struct merger {
	const struct attrs *attrs;
	const struct run **waiting; /* by their first time */
	size_t count, started;
	ticks next_start;
	struct open_run *open; /* in the order of the file, which settles ties */
	size_t open_count, most_open;
	struct open_run *current;
	struct merge merge;
	const struct volume *unreadable; /* if one no longer holds what it did, and where */
	uint64_t unreadable_offset;
};

/* All zeros may be cleared too. */
void merger_init(struct merger *merger, const struct runs *runs);
void merger_clear(struct merger *merger);
/* The run that holds the next record, which lasts until the next call; NULL at the end. */
const struct open_run *merger_next(struct merger *merger);
