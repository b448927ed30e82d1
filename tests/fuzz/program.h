/* The fuzzer runs the real program in its own process, and checks the invariants of each run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tests/support/invariants.h"

/* Takes over standard output. */
void program_prepare(void);
/* Lets the fuzzer see what code the program's child processes reach. */
void program_follow_children(void);

/* Returns the path of a file in memory that holds these bytes until the next call. */
const char *program_input(const uint8_t *bytes, size_t size);
/* Runs the program with these arguments, and aborts if an invariant is broken. */
void program_run(const char *const *words, enum output_kind output);

/* Aborts with the fault as its message, unless that is NULL. */
void forbid(const char *fault);

/* Aborts with the fault as its message, unless the condition holds. */
static inline void
require(bool holds, const char *fault)
{
	forbid(holds ? NULL : fault);
}
