/* The events of one track, in order. */
#pragma once

#include "lib/read/perfetto/compact.h"

/* An event that is written out in full. */
struct plain_event {
	ticks time;
	const struct ftrace_type *type;
	const uint8_t *message;
	uint32_t size;
	int32_t tid; /* -1 if it is not given */
	uint8_t flags;
};

struct feed {
	struct track_reader reader;
	struct types *types;
	struct plain_event *events; /* of the piece in hand, and then one at TICKS_MAX */
	size_t at, capacity;
	struct compact compact;
	uint32_t ksym_table; /* of the piece in hand */
	ticks time;	     /* of the next event; TICKS_MAX at the end */
	ticks previous;	     /* that the last event was added at */
	uint32_t before; /* PIECE_AFTER_*: what is missing before it. The caller clears these. */
	uint32_t after;	 /* the same for the end of the piece */
};

void feed_init(struct feed *feed, const struct track *track, struct types *types);
void feed_clear(struct feed *feed);
/* Damage is reported to the batch. */
void feed_rewind(struct feed *feed, struct batch *batch);
/* Adds the next event, at `time`. One that has a payload is still to be decoded. */
void feed_take(struct feed *feed, struct batch *batch, ticks time);

/* Gives a decoded EVENT_TIMER_ENTRY the name of its callback in place of Perfetto's index. */
void timer_resolve_callback(const struct ksyms *ksyms, struct event *event);

/* state_clue() of every prev_state in a bundle, ORed. */
uint64_t bundle_state_clues(struct cursor bundle);
