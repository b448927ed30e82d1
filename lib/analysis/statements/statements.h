/* The assignments to one variable in an evtr trace. */
#pragma once

#include "lib/analysis/statements/syntax.h"
#include "lib/query/query.h"

#define KINDS_STATEMENT                                                                            \
	(KIND(EVENT_EVTR_ASSIGN) | KIND(EVENT_SWITCH) | KIND(EVENT_NAME) | KIND(EVENT_GONE))

struct assignment_listener {
	void *self;
	void (*start)(void *self);
	/* Hears every assignment; `selected` says whether the query's filter takes it. */
	void (*assigned)(void *self, const struct value *, const struct event *, bool selected);
};

/* Fails, and names the variables that there are, if this one is never assigned. */
bool follow_variable(struct query *query, const char *variable,
		     const struct assignment_listener *listener, GError **err);
