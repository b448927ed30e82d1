/* A tracepoint's format, compiled once into an event type and a decoder for its raw records. */
#pragma once

#include "lib/read/linux/format.h"
#include "lib/read/linux/kernel_text.h"
#include "lib/read/linux/meaning.h"
#include "lib/trace/reader.h"

/* The machine that wrote the records. */
struct kernel {
	bool big_endian;
	unsigned long_size; /* 4 or 8 */
	struct kernel_text text;
};

/* Layouts that nearly all events have, and that are decoded without a loop over their roles. */
enum tracepoint_shape {
	SHAPE_ANY,
	SHAPE_SWITCH,
	SHAPE_THREAD, /* another thread, its name and a CPU */
};

struct tracepoint {
	struct event_type type; /* first, so that an event leads back here */
	struct meaning meaning;
	enum tracepoint_shape shape;
	bool big_endian;
	bool damaged;	     /* its format could not be read */
	uint32_t least_size; /* of a record that holds the numbers that its meaning needs */
	unsigned roles;	     /* a bit for each that has a field to decode */
	uint32_t offsets[ROLE_COUNT];
	struct format format;
	struct kernel *kernel;
	struct state_layout *states; /* for sched_switch */
};

/* A tracepoint whose text is empty or damaged has no fields, and is named after its id. */
struct tracepoint *tracepoint_new(struct trace_info *info, struct kernel *kernel,
				  const char *system, uint16_t id, struct cursor text);
void tracepoint_free(struct tracepoint *tracepoint);

/* The field that plays a role, or NULL. */
static inline const struct format_field *
tracepoint_field(const struct tracepoint *tracepoint, enum role role)
{
	const int field = tracepoint->meaning.fields[role];

	return field == NO_FIELD ? NULL : &tracepoint->format.fields[field];
}

/* Whether a record can be decoded. If not, it or its format is damaged. */
static inline bool
tracepoint_fits(const struct tracepoint *tracepoint, size_t size)
{
	return size >= tracepoint->least_size;
}

/* Returns the thread that a record which fits was made in; TASK_NONE if it does not say. */
static inline task_id
tracepoint_task(const struct tracepoint *tracepoint, const uint8_t *record)
{
	const struct format_field *pid = &tracepoint->format.common_pid;
	const int32_t id = pid->size == 4 && pid->place == PLACE_FIXED
				   ? (int32_t)load_u32(record + pid->offset, tracepoint->big_endian)
				   : -1;

	return id < 0 ? TASK_NONE : (task_id)id;
}

/*
 * Fills in an event that batch_add() made with this tracepoint's type and meaning.kind, from a
 * record that fits. It sets `task` from common_pid, and leaves `pid` and the payload alone.
 */
void tracepoint_decode(const struct tracepoint *tracepoint, const uint8_t *record, size_t size,
		       struct batch *batch, struct event *event);

/* Equal for records that say the same, whatever is in their padding. */
uint64_t tracepoint_digest(const struct tracepoint *tracepoint, const uint8_t *record, size_t size);

/*
 * What the type's event_ops do with a payload that is the raw record, for a reader whose payloads
 * hold more than that. The message is empty, and there are no frames, in most tracepoints.
 */
void tracepoint_fields(const struct tracepoint *tracepoint, const uint8_t *record, size_t size,
		       struct field_list *list);
void tracepoint_message(const struct tracepoint *tracepoint, const uint8_t *record, size_t size,
			GString *out);
size_t tracepoint_stack(const struct tracepoint *tracepoint, const uint8_t *record, size_t size,
			struct frame frames[MAX_FRAMES]);
/* Those event_ops, with message() and stack() only where they give something. */
const struct event_ops *tracepoint_ops(const struct tracepoint *tracepoint);
