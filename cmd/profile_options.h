/* The options that `flame` and `export folded` share. */
#pragma once

#include "cmd/offcpu_options.h"
#include "lib/analysis/flame/profile.h"

/* Adds the states in a list such as "blocked,waiting" to a type_set. */
bool add_states(void *type_set_pointer, const struct option_spec *, const char *, GError **);

/* Entries for a table of options, given the offset of a struct profile_request. */
/* clang-format off */
#define PROFILE_OPTIONS(base) \
	{ "state", 0, "sleeping|blocked|waiting", "only time in these states; may be a list", \
	  add_states, (base) + offsetof(struct profile_request, states) }, \
	{ "wakers", 0, NULL, "stack each waker's frames above the sleeper's", \
	  set_flag, (base) + offsetof(struct profile_request, wakers) }
/* clang-format on */
