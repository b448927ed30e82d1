/*
 * Names the frames of call chains while they are recorded, so that a trace needs no other file. It
 * follows each process's mappings as they are at the record in hand.
 */
#pragma once

#include "lib/record/perf.h"
#include "lib/symbols/symbols.h"
#include "lib/trace/reader.h"

/* Its frames are innermost first. */
struct callchain {
	size_t count;
	struct frame frames[MAX_FRAMES];
};

struct callchains;

/* `info` gives this machine's names. `kallsyms` may be NULL, and must outlast the result. */
struct callchains *callchains_new(const struct trace_info *info, const struct symbols *kallsyms);
/* Frees all the mappings and symbols. */
void callchains_free(struct callchains *all);

/* Reads the mappings of a process that is there at the start. */
void callchains_add_process(struct callchains *all, pid_t pid);
/* Takes any record but a sample, in time order. */
void callchains_take_record(struct callchains *all, const struct ring_record *record);
/* Names the frames of a sample's call chain. With PID_NONE, it leaves out the user's. */
void callchains_decode(struct callchains *all, struct cursor addresses, pid_t pid,
		       struct callchain *chain);
