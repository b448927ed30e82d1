/* A batch carries a few thousand events from a reader, with the bytes that they point into. */
#pragma once

#include <string.h>

#include "lib/base/cursor.h"
#include "lib/base/fuzzing.h"
#include "lib/trace/event.h"

/* A batch is large enough to repay moving the model from one core's cache to another's. */
#define BATCH_EVENTS SMALLER_IF_FUZZING(6144, 8)
#define BATCH_BYTES (288 * 1024)
/* A batch that is not yet full has room for at least this many more bytes. */
#define BATCH_SPARE_BYTES (1024 * 1024)
#define SHORT_PAYLOAD 64
#define NAME_CACHE_BITS 11

/* This says what a scan will look at. A reader may skip the work for anything else. */
struct wants {
	/*
	 * Events of these kinds are filled in whole. Others must still be there, to be counted, but
	 * need only what batch_add() gives them, and their task.
	 */
	kind_set kinds;
	/* Events of these kinds need their payload. */
	kind_set payloads;
};

struct cached_name {
	uint64_t words[2];
	name_id name;
};

struct batch {
	struct event *events;
	size_t count, capacity;
	/* The scan lists the events of the wanted kinds here, once the reader is done. */
	struct event **wanted;
	size_t wanted_count;
	kind_set kinds; /* of all the events; the scan sets this too */
	uint8_t *bytes;
	size_t used;
	struct wants wants;
	/*
	 * A reader with a parse() step keeps here where `bytes` came from, and how many lines they
	 * hold.
	 */
	uint64_t offset, lines;
	GError *damage; /* the first in this batch */
	uint64_t damage_count;
	struct cached_name names[1 << NAME_CACHE_BITS];
};

/* Makes an empty batch. */
struct batch *batch_new(void);
/* Frees a batch. */
void batch_free(struct batch *batch);
/* Empties a batch, and sets what the scan wants of it. */
void batch_reset(struct batch *batch, struct wants wants);
/* Makes room for `count` more events. */
void batch_reserve(struct batch *batch, size_t count);

/* Tells whether a reader should stop adding to the batch. */
static inline bool
batch_is_full(const struct batch *batch)
{
	return batch->count >= BATCH_EVENTS || batch->used >= BATCH_BYTES;
}

/* Initializes an event in place, since copying a compound literal from the stack stalls. */
static inline struct event *
event_init(struct event *event, const struct event_type *type, enum event_kind kind, ticks time,
	   uint16_t cpu)
{
	static const struct event blank = {
		.task = TASK_NONE, .other = TASK_NONE, .pid = PID_NONE, .number = -1
	};

	*event = blank;
	event->time = time;
	event->type = type;
	event->cpu = cpu;
	event->kind = (uint8_t)kind;
	return event;
}

/* Returns an event in which all else is unknown. */
static inline struct event
event_at(const struct event_type *type, enum event_kind kind, ticks time, uint16_t cpu)
{
	struct event event;

	return *event_init(&event, type, kind, time, cpu);
}

/* Returns an EVENT_LOST. */
static inline struct event
event_loss(ticks time, uint16_t cpu, uint64_t count)
{
	struct event loss = event_at(NULL, EVENT_LOST, time, cpu);

	loss.lost.count = count;
	return loss;
}

/* Adds an event. cpu is below MAX_CPUS, or CPU_NONE. The pointer lasts until the next is added. */
static inline struct event *
batch_add(struct batch *batch, const struct event_type *type, enum event_kind kind, ticks time,
	  uint16_t cpu)
{
	if (G_UNLIKELY(batch->count == batch->capacity))
		batch_reserve(batch, 1);
	return event_init(&batch->events[batch->count++], type, kind, time, cpu);
}

/* Returns the event of a process's command line, which holds for the whole trace. */
static inline struct event
event_command_line(int32_t pid, name_id command_line)
{
	struct event event = event_at(NULL, EVENT_NAME, 0, CPU_NONE);

	event.flags = EVENT_TIMELESS | EVENT_COMMAND_LINE;
	event.thread.comm = command_line;
	event.thread.tgid = pid;
	return event;
}

/* Adds that event. */
static inline void
batch_add_command_line(struct batch *batch, int32_t pid, name_id command_line)
{
	*batch_add(batch, NULL, EVENT_NAME, 0, CPU_NONE) = event_command_line(pid, command_line);
}

/* Returns space that lasts as long as the batch's events. */
static inline uint8_t *
batch_take(struct batch *batch, size_t size)
{
	g_assert(size <= BATCH_BYTES + BATCH_SPARE_BYTES - batch->used);
	batch->used += size;
	return batch->bytes + (batch->used - size);
}

/* Returns the kinds of the events that will be on the `wanted` list. */
static inline kind_set
batch_wanted_kinds(const struct batch *batch)
{
	return batch->wants.kinds | batch->wants.payloads;
}

/* Tells whether the scan wants events of this kind. */
static inline bool
batch_wants(const struct batch *batch, enum event_kind kind)
{
	return batch_wanted_kinds(batch) & KIND(kind);
}

/* Copies bytes into the batch as the event's payload. */
static inline void
batch_copy_payload(struct batch *batch, struct event *event, const void *bytes, size_t size)
{
	event_set_payload(event, memcpy(batch_take(batch, size), bytes, size), size);
}

/* Copies bytes without a call or a branch on their size. SHORT_PAYLOAD bytes must be readable. */
static inline const uint8_t *
batch_copy_with_slack(struct batch *batch, const void *bytes, size_t size)
{
	uint8_t *to = batch_take(batch, size);

	return G_LIKELY(size <= SHORT_PAYLOAD) ? memcpy(to, bytes, SHORT_PAYLOAD)
					       : memcpy(to, bytes, size);
}

/* Copies the payload only if the scan wants it. */
static inline void
batch_keep(struct batch *batch, struct event *event, const void *bytes, size_t size)
{
	if (batch->wants.payloads & KIND(event->kind))
		batch_copy_payload(batch, event, bytes, size);
}

/*
 * Reports a fault in the trace that reading goes on from; the text starts with its place, as in
 * "offset 4120: ...". Add an EVENT_LOST too if events went with it.
 */
void batch_damage(struct batch *batch, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reports `count` faults that were met earlier, with the text of the first. */
static inline void
batch_damages(struct batch *batch, uint64_t count, const char *first)
{
	batch_damage(batch, "%s", first);
	batch->damage_count += MAX(count, 1) - 1;
}

/* Interns 16 bytes as name_intern() does, but through the batch's cache. */
static inline name_id
batch_name_of_words(struct batch *batch, uint64_t low, uint64_t high)
{
	const uint64_t hash =
		(low ^ high * UINT64_C(0xff51afd7ed558ccd) >> 7) * UINT64_C(0x9e3779b97f4a7c15);
	struct cached_name *cached = &batch->names[hash >> (64 - NAME_CACHE_BITS)];

	if (G_UNLIKELY((cached->words[0] ^ low) | (cached->words[1] ^ high))) {
		const uint64_t text[2] = { GUINT64_TO_LE(low), GUINT64_TO_LE(high) };

		*cached = (struct cached_name){ { low, high }, name_intern(text, sizeof(text)) };
	}
	return cached->name;
}

/* Interns a name of exactly 16 bytes, such as a Linux comm. */
static inline name_id
batch_name16(struct batch *batch, const void *text)
{
	return batch_name_of_words(batch, load_u64(text, false),
				   load_u64((const char *)text + 8, false));
}

/* Interns a name of any size. 16 bytes must be readable, as they are anywhere in a batch's own. */
static inline name_id
batch_name_with_slack(struct batch *batch, const void *text, size_t size)
{
	static const uint8_t masks[32] = { 255, 255, 255, 255, 255, 255, 255, 255,
					   255, 255, 255, 255, 255, 255, 255, 255 };

	if (G_UNLIKELY(size > 16))
		return name_intern(text, size);

	const uint8_t *mask = masks + 16 - size;

	return batch_name_of_words(batch, load_u64(text, false) & load_u64(mask, false),
				   load_u64((const char *)text + 8, false) &
					   load_u64(mask + 8, false));
}

/* Interns a name of any size, and reads nothing past it. */
static inline name_id
batch_name(struct batch *batch, const void *text, size_t size)
{
	char padded[16] = { 0 };

	return batch_name_with_slack(
		batch, size >= sizeof(padded) ? text : memcpy(padded, text, size), size);
}
