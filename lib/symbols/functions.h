/* A table of user functions, each with its range of addresses. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct function {
	uint64_t start;
	const char *name; /* which the table does not own */
	uint32_t size;	  /* 0 if it is not known, so that it ends where the next starts */
	uint32_t rank;	  /* of several at one address, the highest gives the name */
};

/* Makes an empty table. */
GArray *functions_new(void);
/* Ends the additions to a table. */
void functions_sort(GArray *functions);
/* Returns the name of the function at an address, or NULL. */
const char *functions_find(const GArray *functions, uint64_t address);

/* Returns the sorted table of a JIT's perf-PID.map. Its names are in the text, which it changes. */
GArray *functions_of_jit_map(char *text);
