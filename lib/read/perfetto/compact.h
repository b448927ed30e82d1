/*
 * Decodes compact_sched, which holds a bundle's switches and wakings as a column of numbers for
 * each field. Neither says which thread was running; the model knows that from the switch before.
 */
#pragma once

#include "lib/read/perfetto/types.h"

enum compact_column {
	COMPACT_TIME,
	COMPACT_DETAIL, /* prev_state, or target_cpu */
	COMPACT_TID,
	COMPACT_PRIO,
	COMPACT_NAME,
	COMPACT_FLAGS, /* wakings only, and not in older traces */
	COMPACT_COLUMNS
};

struct compact_rows {
	ticks time; /* of the next row; TICKS_MAX if there is none */
	struct cursor columns[COMPACT_COLUMNS];
};

struct compact {
	struct compact_rows switches, wakings;
	name_id *names;
	size_t name_count, name_capacity;
};

/* Drops all rows. */
void compact_reset(struct compact *compact);
/* Frees the table of names. */
void compact_clear(struct compact *compact);
/* Loads the rows of a message, which must outlive them. Returns false, with no rows, on damage. */
bool compact_load(struct compact *compact, struct cursor message, struct batch *batch);

/* Fills in a sched_switch event, which has its type and time, from the next row. */
void compact_next_switch(struct compact *compact, struct batch *batch, struct event *event);
/* Does the same for sched_waking. */
void compact_next_waking(struct compact *compact, struct batch *batch, struct event *event);
