/*
 * compact_sched: a bundle's switches and wakings, as a column of numbers for each field. Neither
 * says which thread was running; the model knows that from the switch before.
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

/* Leaves no rows. */
void compact_reset(struct compact *compact);
void compact_clear(struct compact *compact);
/* The message must outlast the rows. False, with no rows, if it is damaged. */
bool compact_load(struct compact *compact, struct cursor message, struct batch *batch);

/* Each takes the next row, to fill in an event that has its type and time. */
void compact_take_switch(struct compact *compact, struct batch *batch, struct event *event);
void compact_take_waking(struct compact *compact, struct batch *batch, struct event *event);
