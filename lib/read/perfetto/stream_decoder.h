/* Decodes the events of one CPU stream, in time order. */
#pragma once

#include "lib/read/perfetto/compact.h"

/* An FtraceEvent message, as opposed to a row of compact_sched. */
struct plain_event {
	ticks time;
	const struct ftrace_type *type;
	const uint8_t *message;
	uint32_t size;
	int32_t tid; /* -1 if it is not given */
	uint8_t flags;
};

struct stream_decoder {
	struct part_reader reader;
	struct types *types;
	struct plain_event *events; /* the current part's, and then one at TICKS_MAX */
	size_t at, capacity;
	struct compact compact;
	uint32_t ksym_table; /* that of the current part */
	ticks time;	     /* of the next event; TICKS_MAX at the end */
	ticks previous;	     /* the time of the last event that was added */
	/* PART_AFTER_*: what is missing before the next event. The caller clears these. */
	uint32_t before;
	uint32_t after; /* the same for the end of the part */
};

/* Frees the decoder's buffers. */
void stream_decoder_clear(struct stream_decoder *decoder);
/* Moves to the stream's first event, and reports any damage to the batch. */
void stream_decoder_rewind(struct stream_decoder *decoder, struct batch *batch);
/*
 * Adds the next event to the batch, at `time`. If it has a payload, message_decode() must follow.
 */
void stream_decoder_next(struct stream_decoder *decoder, struct batch *batch, ticks time);

/* Returns the OR of state_clue() for every prev_state in a bundle. */
uint64_t bundle_state_clues(struct cursor bundle);
