/*
 * Which module each process had at each address, at any time in a trace. A reader adds what it
 * finds, in any order. Once they are sealed, any thread may look addresses up.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/symbols/module.h"

/* The kernel and its modules are mapped in this process, as in perf.data. */
#define PID_KERNEL (-1)

struct mapping {
	uint64_t start;
	ticks time; /* from which it holds */
	uint64_t end;
	uint64_t offset; /* of `start`, in the module */
	module_id module;
	int32_t pid;
};

/* A zeroed struct is empty. */
struct mappings {
	GArray *all, *spaces;
	struct idmap build_ids;
};

/* A process's addresses between two of its execs. */
struct address_space;

/* Adds a mapping. If there prove to be over half a million, none is used. */
void mappings_add(struct mappings *mappings, struct mapping mapping);
/* Says that a process is forked from a parent, or with PID_NONE that it calls exec. */
void mappings_add_process(struct mappings *mappings, int32_t pid, int32_t parent, ticks time);
/* Gives the build id of every module at this path that has none of its own. */
void mappings_add_build_id(struct mappings *mappings, const char *path, struct build_id build_id);
/* Ends the additions. */
void mappings_seal(struct mappings *mappings);
/* Frees the mappings. */
void mappings_clear(struct mappings *mappings);

/* One process at one time. */
struct process_view {
	const struct mappings *mappings;
	const struct address_space *space; /* NULL if nothing is known of it */
	ticks time;
};

/* Returns a view of a process. */
struct process_view mappings_view(const struct mappings *mappings, int32_t pid, ticks time);
/* Returns a hash that two views share only if they have the same mappings. */
uint64_t process_hash(struct process_view process);
/* Returns the mapping that holds an address, or NULL. */
const struct mapping *process_mapping(struct process_view process, uint64_t address);
/* Returns the frame of user code at an address. */
struct frame process_frame(struct process_view process, uint64_t address);
