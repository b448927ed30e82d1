#include "lib/read/perfetto/stream_decoder.h"

#include <inttypes.h>

#define COMPACT_PREV_STATES BYTES(2)

void
stream_decoder_clear(struct stream_decoder *decoder)
{
	part_reader_clear(&decoder->reader);
	compact_clear(&decoder->compact);
	g_free(decoder->events);
}

enum read_status {
	READ_WHOLE,
	READ_EMPTY, /* it has no message of any type */
	READ_DAMAGED,
};

static inline enum read_status
read_event(struct types *types, struct cursor message, struct plain_event *event)
{
	*event = (struct plain_event){ .time = TICKS_MAX, .tid = -1 };
	for (struct wire_field field; wire_next(&message, &field);) {
		if (field.key == FTRACE_TIME) {
			event->time = field.value;
		} else if (field.key == FTRACE_TID) {
			event->tid = (int32_t)field.value;
		} else if (wire_has_bytes(&field)) {
			event->type = types_find(types, field.key >> 3, wire_inside(&field));
			event->message = field.bytes;
			event->size = (uint32_t)field.value;
		} else if (field.key == FTRACE_FLAGS) {
			event->flags = event_flags_from_common_flags((unsigned)field.value);
		}
	}
	if (G_UNLIKELY(message.overrun || event->time > INT64_MAX ||
		       event->size > BATCH_SPARE_BYTES - sizeof(uint32_t)))
		return READ_DAMAGED;
	return event->type ? READ_WHOLE : READ_EMPTY;
}

static inline struct plain_event *
event_slot(struct stream_decoder *decoder, size_t index)
{
	if (G_UNLIKELY(index == decoder->capacity)) {
		decoder->capacity = MAX(decoder->capacity * 2, 16);
		decoder->events = g_renew(struct plain_event, decoder->events, decoder->capacity);
	}
	return &decoder->events[index];
}

/* Parses a bundle's field other than an event. Returns false if it is damaged. */
static bool
parse_bundle_field(struct stream_decoder *decoder, const struct bundle_part *part,
		   const struct wire_field *field, struct batch *batch)
{
	if (field->key == BUNDLE_COMPACT)
		return compact_load(&decoder->compact, wire_inside(field), batch);
	if (field->key == BUNDLE_LOST && field->value && !(part->flags & PART_OF_SPLIT))
		decoder->before |= PART_AFTER_LOSS;
	if (field->key == BUNDLE_ERROR) /* it could not parse one of the kernel's pages */
		decoder->after |= PART_AFTER_DROP;
	return true;
}

/* Loads the events of a part. Returns false on damage, and keeps the events before it. */
static bool
read_part(struct stream_decoder *decoder, const struct bundle_part *part, struct cursor bytes,
	  struct batch *batch)
{
	size_t count = 0;
	bool whole = bytes.length == part->size;

	compact_reset(&decoder->compact);
	decoder->ksym_table = (uint32_t)part->ksym_table;
	for (struct wire_field field; whole && wire_next(&bytes, &field);) {
		if (G_LIKELY(field.key == BUNDLE_EVENT)) {
			const enum read_status status = read_event(
				decoder->types, wire_inside(&field), event_slot(decoder, count));

			count += status == READ_WHOLE;
			whole = status != READ_DAMAGED;
		} else {
			whole = parse_bundle_field(decoder, part, &field, batch);
		}
	}
	event_slot(decoder, count)->time = TICKS_MAX;
	decoder->at = 0;
	return whole && !bytes.overrun;
}

static inline ticks
earliest(const struct stream_decoder *decoder)
{
	const ticks compact = MIN(decoder->compact.switches.time, decoder->compact.wakings.time);

	return MIN(decoder->events[decoder->at].time, compact);
}

static void
load_parts(struct stream_decoder *decoder, struct batch *batch)
{
	struct bundle_part part;
	struct cursor bytes;

	for (decoder->time = TICKS_MAX; decoder->time == TICKS_MAX;
	     decoder->time = earliest(decoder)) {
		decoder->before |= decoder->after;
		decoder->after = 0;
		if (!part_reader_next(decoder->types->index, &decoder->reader, &part, &bytes)) {
			decoder->before |= decoder->reader.stream->end_flags;
			return;
		}
		decoder->before |= part.flags & PART_AFTER_ANY;
		if (read_part(decoder, &part, bytes, batch))
			continue;
		decoder->after |= PART_AFTER_GAP;
		if (!(part.flags & PART_CUT))
			batch_damage(batch, "offset %" PRIu64 ": a bundle of events is damaged",
				     part.offset);
	}
}

void
stream_decoder_rewind(struct stream_decoder *decoder, struct batch *batch)
{
	decoder->reader.next = 0;
	decoder->previous = 0;
	decoder->before = decoder->reader.stream->start_flags;
	decoder->after = 0;
	load_parts(decoder, batch);
}

static void
copy_with_ksym_table(const struct stream_decoder *decoder, const struct plain_event *plain,
		     struct batch *batch, struct event *event)
{
	const uint32_t table = GUINT32_TO_LE(decoder->ksym_table);
	uint8_t *payload = batch_take(batch, sizeof(table) + plain->size);

	memcpy(payload, &table, sizeof(table));
	memcpy(payload + sizeof(table), plain->message, plain->size);
	event_set_payload(event, payload, sizeof(table) + plain->size);
}

static inline void
add_plain(struct stream_decoder *decoder, struct batch *batch, ticks time)
{
	const struct plain_event *plain = &decoder->events[decoder->at++];
	struct event *event = batch_add(batch, &plain->type->type, plain->type->binding.kind, time,
					decoder->reader.stream->cpu);

	event->task = task_of_tid(plain->tid);
	event->flags = plain->flags;
	if (!batch_wants(batch, event->kind))
		return;
	if (G_UNLIKELY(plain->type->has_pointers))
		copy_with_ksym_table(decoder, plain, batch, event);
	else
		batch_copy_payload(batch, event, plain->message, plain->size);
}

static inline struct event *
add_compact(struct stream_decoder *decoder, struct batch *batch, uint64_t number, ticks time)
{
	const struct ftrace_type *type = types_find(decoder->types, number, (struct cursor){ 0 });

	return batch_add(batch, &type->type, type->binding.kind, time, decoder->reader.stream->cpu);
}

/* The file does not order equal times, so a waking is put first and a switch last. */
void
stream_decoder_next(struct stream_decoder *decoder, struct batch *batch, ticks time)
{
	struct compact *compact = &decoder->compact;

	if (compact->wakings.time == decoder->time)
		compact_next_waking(compact, batch, add_compact(decoder, batch, TYPE_WAKING, time));
	else if (decoder->events[decoder->at].time == decoder->time)
		add_plain(decoder, batch, time);
	else
		compact_next_switch(compact, batch, add_compact(decoder, batch, TYPE_SWITCH, time));
	decoder->previous = time;
	decoder->time = earliest(decoder);
	if (G_UNLIKELY(decoder->time == TICKS_MAX))
		load_parts(decoder, batch);
}

uint64_t
bundle_state_clues(struct cursor bundle)
{
	uint64_t clues = 0;

	for (struct wire_field field; wire_next(&bundle, &field);) {
		if (field.key == BUNDLE_EVENT) {
			const struct cursor fields =
				wire_find_bytes(wire_inside(&field), BYTES(TYPE_SWITCH));

			clues |= state_clue(wire_find(fields, SWITCH_PREV_STATE).value);
		} else if (field.key == BUNDLE_COMPACT) {
			struct cursor states =
				wire_find_bytes(wire_inside(&field), COMPACT_PREV_STATES);

			while (cursor_left(&states))
				clues |= state_clue(cursor_varint(&states));
		}
	}
	return clues;
}
