/* Parses a statemap's JSON objects, which its documentation calls records. */
#pragma once

#include "lib/base/names.h"
#include "lib/base/ticks.h"
#include "lib/input/input.h"

/* Longer text is cut, since every event and row that uses it repeats it. */
#define MAX_TEXT 4096

/* These stand for a number that is missing or null, and for a negative one or anything else. */
#define NUMBER_ABSENT UINT64_MAX
#define NUMBER_BAD (UINT64_MAX - 1)

/* One top-level object, with its usual members parsed. A missing, null or empty name is 0. */
struct json_record {
	uint64_t offset;
	uint64_t time, state;
	name_id entity, tag;
	uint32_t others_begin, others_end; /* for record_members() */
};

/* Any other member that is not null. An object is followed by its members; arrays are left out. */
struct json_member {
	unsigned depth; /* 1 in the record itself */
	const char *key;
	const char *value; /* "" for an object */
};

/* Counts faults, and keeps the first. */
struct faults {
	uint64_t count, offset;
	char *cause;
};

struct record_block {
	const struct json_record *records;
	size_t count;
	const char *others;
};

/*
 * Calls on_block() with every record that can be read, in order but from any thread, until it
 * returns false. Adds to `faults` between those calls.
 */
void records_read(struct input *input, bool (*on_block)(void *self, const struct record_block *),
		  void *self, struct faults *faults);

/* Finds where the first object starts, below any title. Returns false if this is no statemap. */
bool records_start(struct cursor head, size_t *offset);

/* Returns a cursor over a record's other members, for json_member_next() and json_member_find(). */
static inline struct cursor
record_members(const struct record_block *block, const struct json_record *record)
{
	return cursor_over(block->others + record->others_begin,
			   record->others_end - record->others_begin, false);
}

/* Reads the next member. Returns false at the end. */
bool json_member_next(struct cursor *members, struct json_member *member);
/* Returns the value of a member at depth 1, or NULL if there is none. */
const char *json_member_find(struct cursor members, const char *key);

/* Returns the value of a text such as "15", "15.0" or "1.5e1", less any fraction, or NUMBER_BAD. */
uint64_t whole_number(const char *text, size_t length);

/* Counts a fault, and keeps its message if it is the earliest in the file. */
void faults_add(struct faults *faults, uint64_t offset, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
