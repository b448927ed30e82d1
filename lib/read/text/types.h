/* The types of event in a text, each made when a line first names it. */
#pragma once

#include "lib/read/text/body.h"
#include "lib/read/text/columns.h"
#include "lib/read/text/dialect.h"
#include "lib/trace/reader.h"

/* A kernel has about 3,000. */
#define MAX_TYPES 16384
#define KEPT_MEANINGS 4

struct split_meaning;

struct text_type {
	struct event_type type;
	const struct dialect *dialect;
	enum naming naming;
	struct token spelt;  /* as its lines have it */
	scan_block start[2]; /* of that, and then zeros */
	struct form *forms;
	size_t form_count;
	enum event_kind kind; /* that it should prove to be */
	_Atomic(struct split_meaning *) meanings[KEPT_MEANINGS];
};

struct types *types_new(struct trace_info *info, const struct dialect *dialect);
void types_free(struct types *types);

/* Any thread, as are those below. NULL once there are MAX_TYPES. */
struct text_type *types_find(struct types *types, const struct columns *columns);

void type_read_body(const struct text_type *type, struct token text, struct body *body);
/* Of a body that fitted no form. */
struct meaning type_split_meaning(struct text_type *type, const struct body *body);
