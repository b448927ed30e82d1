/* Keeps the strings that a stream defines, and that its probes refer to by number. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/names.h"
#include "lib/evtr/layout.h"

struct evtr_string {
	GString *raw;
	GString *safe; /* for a path, only the base name */
	name_id name;  /* set for an argument, which may name a thread */
	uint64_t defined_at;
};

/*
 * An entry is never changed or freed once it is made, so it can be printed while the reader reads
 * on. Id 0 is never defined.
 */
struct evtr_strings {
	struct evtr_string *_Atomic entries[EVTR_NAMESPACES][EVTR_MAX_ID + 1];
	uint16_t highest;
};

/* Defines a string. It returns false if the id already stands for other text. */
bool evtr_strings_define(struct evtr_strings *strings, enum evtr_namespace space, uint16_t id,
			 struct cursor bytes, uint64_t offset);
/* Frees all the strings. */
void evtr_strings_clear(struct evtr_strings *strings);

/* Returns the string for an id that is in scope, or NULL for 0. */
static inline const struct evtr_string *
evtr_strings_get(const struct evtr_strings *strings, enum evtr_namespace space, uint64_t id)
{
	return strings->entries[space - 1][(uint16_t)id];
}

/* Tells whether a probe at this offset may use the id. */
static inline bool
evtr_strings_in_scope(const struct evtr_strings *strings, enum evtr_namespace space, uint64_t id,
		      uint64_t offset)
{
	const struct evtr_string *string = evtr_strings_get(strings, space, id);

	return id == 0 || (id <= EVTR_MAX_ID && string && string->defined_at < offset);
}
