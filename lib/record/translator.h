/* Turns the kernel's records into events, which say a thread's name and process only once. */
#pragma once

#include "lib/record/machine.h"
#include "lib/record/tracepoints.h"

struct translator;

struct translation {
	size_t cpus;
	bool whole_machine;
	struct tracepoints *tracepoints; /* may be NULL */
	void (*emit)(void *self, const struct event *);
	void *self;
};

struct translator *translator_new(const struct translation *translation);
void translator_free(struct translator *translator);

/*
 * Adds a thread that is there at `start`, and whose switches are recorded from `attached_at`.
 * One with no name is a command, whose switches are recorded from its exec.
 */
void translator_introduce(struct translator *translator, const struct living_thread *thread,
			  ticks start, ticks attached_at);
bool translator_has_threads(const struct translator *translator);

/* Records must come in time order. */
void translator_take(struct translator *translator, const struct perf_record *record, uint16_t cpu);
