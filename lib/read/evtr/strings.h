/* The strings that a stream defines and its probes refer to by number. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/read/evtr/layout.h"

struct evtr_string {
	GString *raw;
	GString *safe; /* of a path, only the base name */
	GQuark name;   /* set once it has named a thread */
};

/*
 * An entry is never changed or freed once it is made, so it can be printed while the reader reads
 * on. Id 0 is never defined.
 */
struct evtr_strings {
	struct evtr_string *entries[EVTR_NAMESPACES][EVTR_MAX_ID + 1];
	bool in_scope[EVTR_NAMESPACES][EVTR_MAX_ID + 1]; /* defined so far in this scan */
	uint16_t highest;
};

/* False if the id already stands for other text. */
bool evtr_strings_define(struct evtr_strings *strings, enum evtr_namespace space, uint16_t id,
			 const char *text, size_t length);
void evtr_strings_rewind(struct evtr_strings *strings);
void evtr_strings_clear(struct evtr_strings *strings);

static inline bool
evtr_strings_in_scope(const struct evtr_strings *strings, enum evtr_namespace space, uint64_t id)
{
	return id == 0 || (id <= EVTR_MAX_ID && strings->in_scope[space - 1][id]);
}

/* For an id that was in scope; NULL for 0. */
static inline struct evtr_string *
evtr_strings_get(const struct evtr_strings *strings, enum evtr_namespace space, uint64_t id)
{
	return strings->entries[space - 1][(uint16_t)id];
}
