/* Records, taken in time order, made into events and notes. */
#pragma once

#include "lib/read/perf/recording.h"

/* What one scan must remember. With all but `recording` zero, it is at the start. */
struct translator {
	const struct recording *recording;
	struct idmap own_threads; /* by tid, in a recording of chosen processes */
	struct idmap counters;
	uint32_t losses[MAX_CPUS + 1]; /* so far; the last is of those with no CPU number */
	size_t holes_passed;
	ticks now;
};

void translator_clear(struct translator *translator);
/* Gives NULL, or else what is wrong with the record. */
const char *translator_add(struct translator *translator, const struct record *record,
			   struct batch *batch);
/* After the last record. */
void translator_finish(struct translator *translator, struct batch *batch);

/* A reader's fill_in(), for the samples that translator_add() has left undecoded. */
void samples_fill_in(const struct recording *recording, struct batch *batch);
