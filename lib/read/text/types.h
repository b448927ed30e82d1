/* Keeps the types of event in a text. Each is made when a line first names it. */
#pragma once

#include "lib/read/text/body.h"
#include "lib/read/text/columns.h"
#include "lib/read/text/dialect.h"
#include "lib/trace/reader.h"

/* A kernel has about 3,000 types of event. */
#define MAX_TYPES 16384
#define KEPT_BINDINGS 4

struct split_binding;

struct text_type {
	struct event_type type;
	const struct dialect *dialect;
	struct symbolizer *symbolizer;
	enum naming naming;
	struct token spelt;  /* the name as its lines print it */
	scan_block start[2]; /* the start of that name, padded with zeros */
	struct form *forms;
	size_t form_count;
	enum event_kind kind; /* the kind that its events should have */
	_Atomic(struct split_binding *) bindings[KEPT_BINDINGS];
};

/* Makes an empty table of types. */
struct text_types *text_types_new(struct trace_info *info, const struct dialect *dialect);
/* Frees the table and its types. */
void text_types_free(struct text_types *types);

/*
 * Finds or makes a line's type, or returns NULL past MAX_TYPES. Any thread may call this and those
 * below.
 */
struct text_type *text_types_find(struct text_types *types, const struct columns *columns);

/* Parses a body by the type's forms, or else splits it. */
void type_read_body(const struct text_type *type, struct token text, struct body *body);
/* Returns the binding of a body that fitted no form. */
struct event_binding type_split_binding(struct text_type *type, const struct body *body);
