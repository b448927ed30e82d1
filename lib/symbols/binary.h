/*
 * Finds the files of a module on this machine: its own, and its separate debug file. A wrong name
 * is worse than none, so a file is used only if there is reason to think it is the one that ran.
 */
#pragma once

#include "lib/symbols/elf_file.h"

struct binary_search {
	const char *symfs; /* may be NULL */
	bool is_this_host; /* the trace was recorded here */
	time_t recorded;   /* no later than this */
};

enum binary_status {
	BINARY_FOUND,
	BINARY_MISSING,
	BINARY_DIFFERENT, /* there is a file, but it is not the one that ran */
};

struct binary {
	enum binary_status status;
	enum module_origin origin;
	struct elf_file *file, *debug; /* each may be NULL */
	GString *jit_map;
	GArray *functions; /* NULL until they are needed */
};

/* Looks for a module's files. */
struct binary *binary_open(const struct module *module, const struct binary_search *search);
/* Frees a struct binary. */
void binary_close(void *self);

/* Returns the name of the function at an offset, or 0. */
name_id binary_function(struct binary *binary, uint64_t offset);
/* Takes a thread that is at this offset back to its caller, or fails. */
bool binary_unwind(struct binary *binary, uint64_t offset, struct thread_image *thread);
