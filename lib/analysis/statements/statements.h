/* The assignments to one variable in an evtr trace. */
#pragma once

#include "lib/analysis/analysis.h"
#include "lib/analysis/statements/syntax.h"

#define KINDS_STATEMENT                                                                            \
	(KIND(EVENT_EVTR_ASSIGN) | KIND(EVENT_SWITCH) | KIND(EVENT_NAME) | KIND(EVENT_GONE))

/* This callback gets every assignment; `selected` says whether the query's filter takes it. */
typedef void assignment_func(void *self, const struct value *, const struct event *, bool selected);

/* A watch on one variable. It parses only the statements on that and on its indexes. */
struct variable_watch {
	struct analysis_run run; /* the variable is its first operand */
	assignment_func *on_assignment;
	char *root;	 /* the variable's name, before any index */
	bool indirect;	 /* it has a variable for an index, and so changes */
	GString *target; /* its canonical spelling */
	GHashTable *index_roots;
	bool met_new_root;     /* and so the pass must be run again */
	GHashTable *values;    /* of the variables under those roots, in canonical spelling */
	GByteArray *relevance; /* of each type */
	GPtrArray *formats;    /* of all statements, to suggest */
	uint64_t assignments;
	GString *text, *assignee;
	struct value value;
};

/* Sets up the watch that an analysis's struct begins with, and its observer. */
bool watch_begin(struct variable_watch *watch, assignment_func *on_assignment, GError **err);
/* Forgets the last pass. The analysis calls it from its start(). */
void watch_start(struct variable_watch *watch);
/* Fails, and names the variables that there are, if this one was never assigned. */
bool watch_check(const struct variable_watch *watch, GError **err);
/* Frees what the watch at the start of a run holds. */
void watch_clear(struct analysis_run *run);
