/* Keeps the strings that a stream defines, and that its probes refer to by number. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/evtr/layout.h"
#include "lib/trace/event.h"

#define STRING_PAGE_BITS 16

/* A recording may have a million, so each is one small allocation. */
struct evtr_string {
	GString raw;
	GString safe;		  /* for a path, only the base name */
	name_id name;		  /* set for an argument, which may name a thread */
	_Atomic module_id module; /* 0 until a frame has taken it for a module's name */
	uint64_t defined_at;
	struct evtr_string *earlier;
	char text[];
};

typedef struct evtr_string *_Atomic string_page[1 << STRING_PAGE_BITS];

/*
 * An entry is never changed or freed once it is made, so it can be printed while the reader reads
 * on. Id 0 is never defined.
 */
struct evtr_strings {
	string_page entries[EVTR_NAMESPACES];
	/* These have the arguments' ids above EVTR_MAX_ID. */
	string_page *_Atomic pages[(EVTR_MAX_OWN_ID >> STRING_PAGE_BITS) + 1];
	struct evtr_string *latest;
};

/*
 * Defines a string, whose id may pass EVTR_MAX_ID only in an argument. It returns false if the id
 * already stands for other text.
 */
bool evtr_strings_define(struct evtr_strings *strings, enum evtr_namespace space, uint32_t id,
			 struct cursor bytes, uint64_t offset);
/* Frees all the strings. */
void evtr_strings_clear(struct evtr_strings *strings);

/* Returns the string that has an id, or NULL. */
static inline struct evtr_string *
evtr_strings_get(const struct evtr_strings *strings, enum evtr_namespace space, uint64_t id)
{
	if (G_LIKELY(id <= EVTR_MAX_ID))
		return strings->entries[space - 1][id];

	string_page *page = id <= EVTR_MAX_OWN_ID ? strings->pages[id >> STRING_PAGE_BITS] : NULL;

	return page ? (*page)[(uint16_t)id] : NULL;
}

/* Tells whether a probe at this offset may use the id. */
static inline bool
evtr_strings_in_scope(const struct evtr_strings *strings, enum evtr_namespace space, uint64_t id,
		      uint64_t offset)
{
	const struct evtr_string *string = evtr_strings_get(strings, space, id);

	return id == 0 || (string && string->defined_at < offset);
}
