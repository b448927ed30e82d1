/* Turns the kernel's records into events, which give a thread's name and process only once. */
#pragma once

#include "lib/record/callchains.h"
#include "lib/record/machine.h"
#include "lib/record/tracepoints.h"

struct ring_decoder;

struct ring_decoder_options {
	size_t cpus;
	bool whole_machine;
	struct tracepoints *tracepoints; /* may be NULL */
	struct callchains *callchains;	 /* NULL without stacks */
	void (*emit)(void *self, const struct event *);
	void *self;
};

/* Makes a decoder that knows no threads. */
struct ring_decoder *ring_decoder_new(const struct ring_decoder_options *options);
/* Frees the decoder. */
void ring_decoder_free(struct ring_decoder *decoder);

/*
 * Adds a thread that is there at `start`, and whose switches are recorded from `attached_at`.
 * One with no name is a command, whose switches are recorded from its exec.
 */
void ring_decoder_add_thread(struct ring_decoder *decoder, const struct proc_thread *thread,
			     ticks start, ticks attached_at);
/* Tells whether any recorded thread is still alive. */
bool ring_decoder_has_threads(const struct ring_decoder *decoder);

/* Emits a marker, if its thread is recorded. */
void ring_decoder_add_marker(struct ring_decoder *decoder, const struct event *marker);
/* Decodes a record, and emits its events. Records must come in time order. */
void ring_decoder_add(struct ring_decoder *decoder, const struct ring_record *record, uint16_t cpu);
