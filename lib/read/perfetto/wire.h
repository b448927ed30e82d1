/* The protobuf wire format, and the fields of Perfetto's trace.proto that are used. */
#pragma once

#include "lib/base/varint.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

#define VARINT(number) ((number) << 3 | WIRE_VARINT)
#define BYTES(number) ((number) << 3 | WIRE_BYTES)

/* A key is a field's number and its wire type, so a field of the wrong type is an unknown one. */
enum wire_key {
	TRACE_PACKET = BYTES(1),

	PACKET_BUNDLE = BYTES(1),
	PACKET_PROCESS_TREE = BYTES(2),
	PACKET_CLOCK_SNAPSHOT = BYTES(6),
	PACKET_TIME = VARINT(8),
	PACKET_SEQUENCE = VARINT(10),
	PACKET_TRACK_EVENT = BYTES(11),
	PACKET_INTERNED_DATA = BYTES(12),
	PACKET_SEQUENCE_FLAGS = VARINT(13),
	PACKET_FTRACE_STATS = BYTES(34),
	PACKET_TRACE_STATS = BYTES(35),
	PACKET_STATE_CLEARED = VARINT(41),
	PACKET_AFTER_DROP = VARINT(42),
	PACKET_PROCESS_DESCRIPTOR = BYTES(43),
	PACKET_THREAD_DESCRIPTOR = BYTES(44),
	PACKET_SYSTEM_INFO = BYTES(45),
	PACKET_DEFLATED = BYTES(50),
	PACKET_CLOCK = VARINT(58),
	PACKET_DEFAULTS = BYTES(59),
	PACKET_TRACK_DESCRIPTOR = BYTES(60),
	PACKET_FIRST_ON_SEQUENCE = VARINT(87),
	PACKET_MACHINE = VARINT(98),
	PACKET_TASK_STATE = BYTES(117),
	PACKET_TASK_RENAME = BYTES(120),
	PACKET_GENERIC_TREE = BYTES(122),
	PACKET_ZSTD = BYTES(133),

	BUNDLE_CPU = VARINT(1),
	BUNDLE_EVENT = BYTES(2),
	BUNDLE_LOST = VARINT(3),
	BUNDLE_COMPACT = BYTES(4),
	BUNDLE_CLOCK = VARINT(5),
	BUNDLE_CLOCK_TIME = VARINT(6),
	BUNDLE_BOOT_TIME = VARINT(7),
	BUNDLE_ERROR = BYTES(8),
	BUNDLE_LAST_READ = VARINT(9),	  /* v44 to v46 */
	BUNDLE_PREVIOUS_END = VARINT(10), /* since v47 */
	BUNDLE_DESCRIPTOR = BYTES(11),
	COMPACT_NAME_TABLE = BYTES(5),

	FTRACE_TIME = VARINT(1),
	FTRACE_TID = VARINT(2),
	FTRACE_FLAGS = VARINT(5),
};

enum {
	SYSTEM_UTSNAME = BYTES(1),
	SYSTEM_WRITER = BYTES(4), /* tracing_service_version */
	SYSTEM_CPUS = VARINT(8),
	UTSNAME_SYSTEM = BYTES(1),
	UTSNAME_RELEASE = BYTES(3),
	UTSNAME_MACHINE = BYTES(4),

	INTERNED_KERNEL_SYMBOL = BYTES(26),
	STRING_INDEX = VARINT(1),
	STRING_TEXT = BYTES(2),

	TREE_PROCESS = BYTES(1),
	TREE_THREAD = BYTES(2),
	TREE_PROCESS_PID = VARINT(1),
	TREE_PROCESS_PARENT = VARINT(2),
	TREE_PROCESS_ARGUMENT = BYTES(3),
	TREE_PROCESS_HAS_ONLY_COMM = VARINT(9),
	TREE_THREAD_TID = VARINT(1),
	TREE_THREAD_NAME = BYTES(2),
	TREE_THREAD_PID = VARINT(3),

	GENERIC_THREAD_TID = VARINT(1),
	GENERIC_THREAD_PID = VARINT(2),
	GENERIC_THREAD_COMM = BYTES(3),
	GENERIC_THREAD_IS_IDLE = VARINT(5),

	TRACK_UUID = VARINT(1),
	TRACK_PROCESS = BYTES(3),
	TRACK_THREAD = BYTES(4),
	TRACK_CHROME_THREAD = BYTES(7),
	CHROME_TID_IS_SANDBOXED = VARINT(3),
	PROCESS_PID = VARINT(1),
	PROCESS_ARGUMENT = BYTES(2),
	PROCESS_NAME = BYTES(6),
	THREAD_PID = VARINT(1),
	THREAD_TID = VARINT(2),
	THREAD_NAME = BYTES(5),
	THREAD_REFERENCE_US = VARINT(6),

	TRACK_EVENT_DELTA_US = VARINT(1),
	TRACK_EVENT_CATEGORY_INDEX = VARINT(3),
	TRACK_EVENT_LEGACY = BYTES(6),
	TRACK_EVENT_TYPE = VARINT(9),
	TRACK_EVENT_NAME_INDEX = VARINT(10),
	TRACK_EVENT_TRACK = VARINT(11),
	TRACK_EVENT_ABSOLUTE_US = VARINT(16),
	TRACK_EVENT_CATEGORY = BYTES(22),
	TRACK_EVENT_NAME = BYTES(23),

	TRACE_STATS_BUFFER = BYTES(1),
	BUFFER_CHUNKS_OVERWRITTEN = VARINT(3),
	BUFFER_CHUNKS_DISCARDED = VARINT(18),

	STATS_PHASE = VARINT(1),
	STATS_CPU = BYTES(2),
	CPU_NUMBER = VARINT(1),
	CPU_OVERRUN = VARINT(3),
	CPU_COMMIT_OVERRUN = VARINT(4),
	CPU_DROPPED = VARINT(8),
};

enum {
	PHASE_START = 1,
	PHASE_END = 2,
};

enum {
	SEQ_INCREMENTAL_STATE_CLEARED = 1,
	SEQ_NEEDS_INCREMENTAL_STATE = 2,
};

/* This is the most that a key and then a length or a number can take. */
#define WIRE_HEAD_BYTES 20

struct wire_field {
	uint64_t key;
	uint64_t value;	      /* of WIRE_BYTES, the length */
	const uint8_t *bytes; /* of WIRE_BYTES; never NULL */
};

/* Tells whether a field is length-delimited. */
static inline bool
wire_has_bytes(const struct wire_field *field)
{
	return (field->key & 7) == WIRE_BYTES;
}

/* Reads a field, but not its bytes. Returns false at the end, or on damage with c->overrun set. */
static inline __attribute__((always_inline)) bool
wire_head(struct cursor *c, struct wire_field *field)
{
	if (c->offset == c->length)
		return false;
	*field = (struct wire_field){ .key = cursor_small_varint(c), .bytes = c->base };

	const enum wire_type type = field->key & 7;

	if (type == WIRE_VARINT)
		field->value = cursor_varint(c);
	else if (type == WIRE_BYTES)
		field->value = cursor_small_varint(c);
	else if (type == WIRE_FIXED64 || type == WIRE_FIXED32)
		field->value = cursor_unsigned(c, type == WIRE_FIXED64 ? 8 : 4);
	else
		c->overrun = true;
	c->overrun |= field->key < 8;
	return !c->overrun;
}

/* Reads a whole field, and returns as wire_head() does. */
static inline __attribute__((always_inline)) bool
wire_next(struct cursor *c, struct wire_field *field)
{
	if (!wire_head(c, field))
		return false;
	field->bytes = c->base + c->offset;
	if (wire_has_bytes(field))
		cursor_take(c, field->value);
	return !c->overrun;
}

/* Returns a cursor over a field's bytes, which is empty if the field is a number. */
static inline struct cursor
wire_inside(const struct wire_field *field)
{
	return cursor_over(field->bytes, wire_has_bytes(field) ? field->value : 0, false);
}

/* Moves past the next field with this key, and gives its bytes. Returns false if there is none. */
static inline bool
wire_next_of(struct cursor *c, uint64_t key, struct cursor *inside)
{
	for (struct wire_field field; wire_next(c, &field);) {
		if (field.key == key) {
			*inside = wire_inside(&field);
			return true;
		}
	}
	return false;
}

/* Returns the first field with this key, or one whose key and value are 0. */
static inline struct wire_field
wire_find(struct cursor message, uint64_t key)
{
	for (struct wire_field field; wire_next(&message, &field);)
		if (field.key == key)
			return field;
	return (struct wire_field){ .bytes = message.base };
}

/* Returns a cursor over the bytes of the first field with this key, or an empty one. */
static inline struct cursor
wire_find_bytes(struct cursor message, uint64_t key)
{
	const struct wire_field field = wire_find(message, key);

	return wire_inside(&field);
}
