/* Decodes perf's records, which come in time order, into events. */
#pragma once

#include "lib/read/perf/session.h"

/* The state of one scan. It starts zeroed, but for `session`. */
struct record_decoder {
	const struct perf_session *session;
	struct idmap traced_threads; /* by tid, if only chosen tasks were recorded */
	struct idmap counters;
	struct idmap cgroups;	       /* by tid: see cgroups_take_sample() */
	uint32_t losses[MAX_CPUS + 1]; /* counts by CPU so far; the last is for CPU_NONE */
	size_t gaps_passed;
	ticks now;
};

/* Frees what a scan has built up, so that another can start. */
void record_decoder_clear(struct record_decoder *decoder);
/* Adds a record's events to the batch. Returns NULL, or else what is wrong with the record. */
const char *record_decoder_add(struct record_decoder *decoder, const struct perf_record *record,
			       struct batch *batch);
/* Adds the losses that remain after the last record. */
void record_decoder_finish(struct record_decoder *decoder, struct batch *batch);

/* Implements the reader's fill_in(): decodes the samples that record_decoder_add() has deferred. */
void samples_fill_in(const struct perf_session *session, struct batch *batch);
