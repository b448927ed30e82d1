/*
 * An event's fields, packed by a child for its parent to print. Each item is a tag and a value,
 * and takes the next of the type's field names unless it is in an array or ITEM_NAME comes first.
 * A structure has no item: its members come as "outer.inner", and "outer.0.inner" in an array.
 */
#pragma once

#include "lib/base/varint.h"
#include "lib/trace/event.h"

enum item_tag {
	ITEM_UNSIGNED, /* these four have a varint */
	ITEM_NEGATIVE, /* holds the value's complement */
	ITEM_HEX,
	ITEM_REAL,
	ITEM_TEXT, /* these two end with a NUL */
	ITEM_NAME,
	ITEM_ARRAY,
	ITEM_ARRAY_END,
	ITEM_SKIP, /* passes over a field's name */
};

struct ctf_type {
	struct event_type type; /* first, so that an event leads back here */
	const char **fields;	/* safe for a field_list */
	size_t count;
};

/* These read packed payloads. The second also gives the text of a trace_marker event. */
extern const struct event_ops ctf_event_ops, ctf_mark_ops;
