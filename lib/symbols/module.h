/* A module is a file of user code. A frame has its id, and an offset in it. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/trace/event.h"

#define MAX_BUILD_ID_BYTES 20
/* A frame has this offset if the trace names only its module. */
#define OFFSET_UNKNOWN UINT64_MAX

/* This says what the offsets of a module's frames count from. */
enum module_origin {
	FROM_FILE_START = 'f',
	FROM_FIRST_MAPPING = 'm',
	FROM_CODE_MAPPING = 'c',
	FROM_ADDRESS_ZERO = 'j', /* the module is a JIT's perf-PID.map */
};

/* It is in hex, and empty if it is not known. */
struct build_id {
	char text[2 * MAX_BUILD_ID_BYTES + 1];
};

struct module {
	const char *path; /* on the traced machine */
	struct build_id build_id;
	enum module_origin origin;
};

/* Spells a build id. Old versions of perf pad one of 16 bytes with zeros, which are dropped. */
struct build_id build_id_of(struct cursor bytes);

/* Returns a module's id, on any thread. */
module_id module_intern(const struct module *module);
/* Returns the module of the code that a process makes as it runs, which its perf-PID.map names. */
module_id module_of_jit(int32_t pid);
/* Returns the module that has an id, which is neither MODULE_KERNEL nor MODULE_UNKNOWN. */
struct module module_of(module_id id);
/* Returns the last part of such a module's path. */
const char *module_name(module_id id);
/* Tells whether the kernel's name for a mapping is that of memory with no file. */
bool mapping_is_anonymous(const char *path);
