/* The types of ftrace event: their names and fields, which a Perfetto trace mostly leaves out. */
#pragma once

#include "lib/read/linux/event_binding.h"
#include "lib/read/perfetto/part_reader.h"
#include "lib/trace/reader.h"

/* Numbers of FtraceEvent's members. */
enum {
	TYPE_SWITCH = 4,
	TYPE_WAKING = 20,
	TYPE_GENERIC = 327,
};

/* Fields of sched_switch and sched_waking. */
enum {
	SWITCH_PREV_STATE = VARINT(4),
	SWITCH_NEXT_COMM = BYTES(5),
	SWITCH_NEXT_PID = VARINT(6),
	SWITCH_NEXT_PRIO = VARINT(7),
	WAKING_COMM = BYTES(1),
	WAKING_PID = VARINT(2),
	WAKING_PRIO = VARINT(3),
	WAKING_TARGET_CPU = VARINT(5),
};

#define NAMED_FIELDS 32
#define COMMON_TYPES 1024

enum field_style {
	STYLE_SIGNED = 'd',
	STYLE_INT = 'i', /* of 32 bits, which not every writer extends to 64 */
	STYLE_UNSIGNED = 'u',
	STYLE_HEX = 'x',
	STYLE_ARRAY = 'a',
	STYLE_STATE = 't',
	/* These are the kernel's `void *`, for which Perfetto writes an index; see ksyms.h. */
	STYLE_POINTER = 'p',
	STYLE_SYMBOL = 's', /* it points to a function */
};

/*
 * A payload is the event's own message, after the uint32_t of its table of kernel symbols if it has
 * pointers. The arrays are indexed by field number.
 */
struct ftrace_type {
	struct event_type type; /* first, so that an event leads back here */
	struct event_binding binding;
	bool generic; /* each field is a message of a name and a value, numbered in order */
	bool has_pointers;
	uint8_t roles[NAMED_FIELDS]; /* ROLE_COUNT for none */
	char styles[NAMED_FIELDS];
	const char *names[NAMED_FIELDS];
	const struct state_layout *states;
	const struct ksyms *ksyms;
};

struct types {
	struct trace_info *info;
	struct index *index;
	struct state_layout states;
	struct ftrace_type *common[COMMON_TYPES];
	struct idmap by_number, by_name;
	bool has_descriptors; /* they have been looked for */
};

/* Frees every type. */
void types_clear(struct types *types);

/* Looks up or makes a type. This is the slow path of types_find(). */
const struct ftrace_type *types_find_slow(struct types *types, uint64_t number,
					  struct cursor message);

/* Returns the type of the event in field `number` of an FtraceEvent, whose content is `message`. */
static inline const struct ftrace_type *
types_find(struct types *types, uint64_t number, struct cursor message)
{
	if (G_LIKELY(number < COMMON_TYPES && types->common[number]))
		return types->common[number];
	return types_find_slow(types, number, message);
}

/* Fields of GenericFtraceEvent. */
enum {
	GENERIC_NAME = BYTES(1),
	GENERIC_FIELD = BYTES(2),
	GENERIC_FIELD_NAME = BYTES(1),
	GENERIC_FIELD_TEXT = BYTES(3),
	GENERIC_FIELD_SIGNED = VARINT(4),
};

/* Fills in an event from its payload. It may run on any thread. */
void message_decode(struct batch *batch, struct event *event);
/* Gives an event about an hrtimer its id and times, after message_decode(). */
void message_decode_timer(struct event *event);
/* These read an ftrace event's message. The second also gives the text of a trace_marker event. */
extern const struct event_ops ftrace_event_ops, ftrace_mark_ops;
