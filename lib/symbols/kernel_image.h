/* Finds, on this machine, the symbols of the kernel that a trace was recorded on. */
#pragma once

#include "lib/symbols/mappings.h"
#include "lib/symbols/symbols.h"

/* What a trace says of its kernel. */
struct kernel_image {
	struct build_id build_id;
	const char *anchor; /* a symbol, such as _text; NULL if the trace gives none */
	uint64_t anchor_address;
};

/* A zeroed struct has no symbols. */
struct local_kernel {
	struct symbols *symbols;
	uint64_t shift;	  /* from the trace's addresses to those of the symbols */
	uint64_t end;	  /* of the kernel's own code, among the symbols */
	GString *modules; /* /proc/modules, if the symbols are the running kernel's */
};

/*
 * Takes the running kernel's symbols if it has the trace's build id, and lies at the same
 * randomized address. Otherwise it takes those that perf cached for that build id, if there are
 * any.
 */
struct local_kernel local_kernel_find(const struct kernel_image *image);
/* Frees the symbols. */
void local_kernel_clear(struct local_kernel *kernel);
/* Returns the function at an address in the trace, or NULL. `mapping` holds it, and may be NULL. */
const char *local_kernel_function(const struct local_kernel *kernel, uint64_t address,
				  const struct mapping *mapping);
/* Reads /proc/kallsyms. Returns NULL if that gives no addresses. */
struct symbols *running_kernel_symbols(void);
