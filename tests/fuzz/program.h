/* The real program, run inside the fuzzer and held to what it promises whatever its input. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tests/support/promises.h"

/* Takes over standard output. */
void program_prepare(void);
/* Lets the fuzzer see what code the program's child processes reach. */
void program_follow_children(void);

/* The path of a file in memory that holds these bytes until the next call. */
const char *program_input(const uint8_t *bytes, size_t size);
/* `words` follow the program's name. Aborts if a promise is broken. */
void program_run(const char *const *words, enum output_kind output);

/* Aborts unless it is NULL. */
void forbid(const char *fault);

static inline void
require(bool holds, const char *fault)
{
	forbid(holds ? NULL : fault);
}
