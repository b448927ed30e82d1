/* Which of a program's own functions a stack is in. */
#pragma once

#include "lib/query/query.h"

/*
 * Returns a copy of a user function's name, without what C++ and the compiler add to it: its return
 * type, its parameters, and a suffix such as .isra.0.
 */
char *bare_function_name(const char *symbol);

/*
 * Returns the innermost function that is not of the kernel, the C library or a language's runtime.
 * It is interned, and not yet safe to print. Returns NULL if there is none, or it has no name.
 */
const char *own_function(const struct query *query, stack_id stack);
