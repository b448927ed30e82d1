/* Rules that name the cause of a sleep from a function or a system call. See linux.rules. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/names.h"

enum rule_target {
	RULE_STACK,
	RULE_SYSCALL,
	RULE_CALLER, /* the function that slept, where a trace gives that and no stack */
	RULE_TARGETS
};

struct rule {
	uint64_t rank; /* its priority, and then its place: of equals, the later wins */
	enum rule_target target;
	const char *glob; /* interned */
	name_id cause;
};

/* Makes a set that holds the built-in rules for Linux. */
struct rules *rules_new(void);
/* Frees the rules. */
void rules_free(struct rules *rules);
/* Adds the rules in a file's text. An error starts with the line's number. */
bool rules_add(struct rules *rules, const char *text, size_t length, GError **err);

/* Returns the rule of highest rank that matches a name, or NULL. */
const struct rule *rules_match(const struct rules *rules, enum rule_target target,
			       const char *name);
/* Does the same for a program's function. The built-in rules are only about the kernel's. */
const struct rule *rules_match_user_frame(const struct rules *rules, const char *name);
/* Tells whether there are rules beyond the built-in ones. */
bool rules_has_added(const struct rules *rules);

/* Returns the rule of higher rank. Either may be NULL. */
static inline const struct rule *
better_rule(const struct rule *a, const struct rule *b)
{
	return !a || (b && b->rank > a->rank) ? b : a;
}
