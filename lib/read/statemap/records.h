/* The JSON objects of a statemap, whatever they mean. */
#pragma once

#include "lib/base/names.h"
#include "lib/base/ticks.h"
#include "lib/input/input.h"

/* Longer text is cut, since every event and row that uses it repeats it. */
#define MAX_TEXT 4096

/* Of a number that is missing or null, and of one that is no whole number from 0 up. */
#define NUMBER_ABSENT UINT64_MAX
#define NUMBER_BAD (UINT64_MAX - 1)

/* The members of a state record are taken apart. A name that is missing, null or empty is 0. */
struct record {
	uint64_t offset;
	uint64_t time, state;
	name_id entity, tag;
	uint32_t others_begin, others_end; /* for record_members() */
};

/* Any other member that is not null. An object is followed by its members; arrays are left out. */
struct member {
	unsigned depth; /* 1 in the record itself */
	const char *key;
	const char *value; /* "" for an object */
};

/* The first of some faults. */
struct faults {
	uint64_t count, offset;
	char *cause;
};

struct record_block {
	const struct record *records;
	size_t count;
	const char *others;
};

/*
 * Hands over every record that can be read, in order, from any thread, until take() gives false.
 * Adds to `faults` between those calls.
 */
void records_read(struct input *input, bool (*take)(void *self, const struct record_block *),
		  void *self, struct faults *faults);

/* Where the first object starts, below any title; false if this is no statemap. */
bool records_start(struct cursor head, size_t *offset);

static inline struct cursor
record_members(const struct record_block *block, const struct record *record)
{
	return cursor_over(block->others + record->others_begin,
			   record->others_end - record->others_begin, false);
}

bool members_next(struct cursor *members, struct member *member);
/* At depth 1; NULL if there is none. */
const char *members_find(struct cursor members, const char *key);

/* NUMBER_BAD, or the value of "15", "15.0" or "1.5e1". */
uint64_t whole_number(const char *text, size_t length);

void faults_add(struct faults *faults, uint64_t offset, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
