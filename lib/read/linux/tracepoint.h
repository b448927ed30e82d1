/* Compiles a tracepoint's format, once, into an event type and a decoder for its raw records. */
#pragma once

#include "lib/read/linux/event_binding.h"
#include "lib/read/linux/format.h"
#include "lib/read/linux/kernel_text.h"
#include "lib/trace/reader.h"

#define COMM_SIZE 16
/* Every kernel has had the common fields here. A format that differs is decoded the slow way. */
#define COMMON_FLAGS_OFFSET 2
#define COMMON_PID_OFFSET 4

/* This describes the machine that wrote the records. */
struct kernel {
	bool big_endian;
	unsigned long_size; /* 4 or 8 */
	struct kernel_text text;
	struct symbolizer *symbolizer;
};

/* Nearly all events have one of these little-endian layouts, which need no loop over the roles. */
enum tracepoint_shape {
	SHAPE_ANY,
	SHAPE_SWITCH,
	SHAPE_THREAD, /* another thread, its name and a CPU */
};

struct tracepoint {
	struct event_type type; /* first, so that an event leads back here */
	struct event_binding binding;
	enum tracepoint_shape shape;
	bool big_endian;
	bool damaged;	     /* its format could not be read */
	uint32_t least_size; /* the size of a record that holds every bound number */
	unsigned roles;	     /* a bit for each role that has a field to decode */
	uint32_t offsets[ROLE_COUNT];
	struct format format;
	struct kernel *kernel;
	struct state_layout *states; /* for sched_switch */
};

/*
 * Compiles a format. If the text is empty or damaged, the tracepoint has no fields, and is named
 * after its id.
 */
struct tracepoint *tracepoint_new(struct trace_info *info, struct kernel *kernel,
				  const char *system, uint16_t id, struct cursor text);
/* Frees a tracepoint. */
void tracepoint_free(struct tracepoint *tracepoint);

/* Returns the field that has a role, or NULL. */
static inline const struct format_field *
tracepoint_field(const struct tracepoint *tracepoint, enum field_role role)
{
	const int field = tracepoint->binding.fields[role];

	return field == NO_FIELD ? NULL : &tracepoint->format.fields[field];
}

/* Tells whether a record of this size can be decoded. If not, it or its format is damaged. */
static inline bool
tracepoint_fits(const struct tracepoint *tracepoint, size_t size)
{
	return size >= tracepoint->least_size;
}

/* Says why a record does not fit. */
static inline const char *
tracepoint_misfit(const struct tracepoint *tracepoint)
{
	return tracepoint->damaged ? "the format of this event is damaged"
				   : "an event's size does not fit its format";
}

/* Returns the common_pid of a record that fits, or TASK_NONE if it has none. */
static inline task_id
tracepoint_task(const struct tracepoint *tracepoint, const uint8_t *record)
{
	const struct format_field *pid = &tracepoint->format.common_pid;
	const int32_t id = pid->size == 4 && pid->place == PLACE_FIXED
				   ? (int32_t)load_u32(record + pid->offset, tracepoint->big_endian)
				   : -1;

	return task_of_tid(id);
}

/*
 * Fills in an event that batch_add() made with this tracepoint's type and binding.kind, from a
 * record that fits. It sets `task` from common_pid, and leaves `pid` and the payload alone.
 */
void tracepoint_decode(const struct tracepoint *tracepoint, const uint8_t *record, size_t size,
		       struct batch *batch, struct event *event);

/* Hashes a record's fields, and ignores its padding. */
uint64_t tracepoint_digest(const struct tracepoint *tracepoint, const uint8_t *record, size_t size);

/* Returns the event_ops for raw records. They have message() and stack() only where those apply. */
const struct event_ops *tracepoint_ops(const struct tracepoint *tracepoint);
