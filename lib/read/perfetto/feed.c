#include "lib/read/perfetto/feed.h"

#include <inttypes.h>

#define COMPACT_PREV_STATES BYTES(2)

void
feed_init(struct feed *feed, const struct track *track, struct types *types)
{
	*feed = (struct feed){ .reader.track = track, .types = types };
}

void
feed_clear(struct feed *feed)
{
	track_reader_clear(&feed->reader);
	compact_clear(&feed->compact);
	g_free(feed->events);
}

enum verdict {
	EVENT_READ,
	EVENT_EMPTY, /* Perfetto had nothing to say of it */
	EVENT_DAMAGED,
};

static inline enum verdict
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
			event->flags = meaning_of_common_flags((unsigned)field.value);
		}
	}
	if (G_UNLIKELY(message.overrun || event->time > INT64_MAX ||
		       event->size > BATCH_SPARE_BYTES))
		return EVENT_DAMAGED;
	return event->type ? EVENT_READ : EVENT_EMPTY;
}

static inline struct plain_event *
event_slot(struct feed *feed, size_t index)
{
	if (G_UNLIKELY(index == feed->capacity)) {
		feed->capacity = MAX(feed->capacity * 2, 16);
		feed->events = g_renew(struct plain_event, feed->events, feed->capacity);
	}
	return &feed->events[index];
}

/* Takes a field that is no plain event. False if it is damaged. */
static bool
take_bundle_field(struct feed *feed, const struct piece *piece, const struct wire_field *field,
		  struct batch *batch)
{
	if (field->key == BUNDLE_COMPACT)
		return compact_load(&feed->compact, wire_inside(field), batch);
	if (field->key == BUNDLE_LOST && field->value && !(piece->flags & PIECE_PART))
		feed->before |= PIECE_AFTER_LOSS;
	if (field->key == BUNDLE_ERROR) /* it could not parse one of the kernel's pages */
		feed->after |= PIECE_AFTER_DROP;
	return true;
}

/* False if it is damaged, and has only the events before that. */
static bool
read_piece(struct feed *feed, const struct piece *piece, struct cursor bytes, struct batch *batch)
{
	size_t count = 0;
	bool whole = bytes.length == piece->size;

	compact_reset(&feed->compact);
	feed->ksym_table = (uint32_t)piece->ksym_table;
	for (struct wire_field field; whole && wire_next(&bytes, &field);) {
		if (G_LIKELY(field.key == BUNDLE_EVENT)) {
			const enum verdict verdict = read_event(feed->types, wire_inside(&field),
								event_slot(feed, count));

			count += verdict == EVENT_READ;
			whole = verdict != EVENT_DAMAGED;
		} else {
			whole = take_bundle_field(feed, piece, &field, batch);
		}
	}
	event_slot(feed, count)->time = TICKS_MAX;
	feed->at = 0;
	return whole && !bytes.overrun;
}

static inline ticks
earliest(const struct feed *feed)
{
	const ticks compact = MIN(feed->compact.switches.time, feed->compact.wakings.time);

	return MIN(feed->events[feed->at].time, compact);
}

static void
load_pieces(struct feed *feed, struct batch *batch)
{
	struct piece piece;
	struct cursor bytes;

	for (feed->time = TICKS_MAX; feed->time == TICKS_MAX; feed->time = earliest(feed)) {
		feed->before |= feed->after;
		feed->after = 0;
		if (!track_next(feed->types->index, &feed->reader, &piece, &bytes)) {
			feed->before |= feed->reader.track->end_flags;
			return;
		}
		feed->before |= piece.flags & PIECE_AFTER_ANY;
		if (read_piece(feed, &piece, bytes, batch))
			continue;
		feed->after |= PIECE_AFTER_GAP;
		if (!(piece.flags & PIECE_CUT))
			batch_damage(batch, "offset %" PRIu64 ": a bundle of events is damaged",
				     piece.offset);
	}
}

void
feed_rewind(struct feed *feed, struct batch *batch)
{
	feed->reader.next = 0;
	feed->previous = 0;
	feed->before = feed->reader.track->start_flags;
	feed->after = 0;
	load_pieces(feed, batch);
}

static inline void
take_plain(struct feed *feed, struct batch *batch, ticks time)
{
	const struct plain_event *plain = &feed->events[feed->at++];
	struct event *event = batch_add(batch, &plain->type->type, plain->type->meaning.kind, time,
					feed->reader.track->cpu);

	event->task = plain->tid < 0 ? TASK_NONE : (task_id)plain->tid;
	event->flags = plain->flags;
	if (event->kind == EVENT_TIMER_ENTRY) /* timer_resolve_callback() takes it from here */
		event->number = (int32_t)feed->ksym_table;
	if (batch_wants(batch, event->kind))
		batch_copy_payload(batch, event, plain->message, plain->size);
}

static inline struct event *
add_compact(struct feed *feed, struct batch *batch, uint64_t number, ticks time)
{
	const struct ftrace_type *type = types_find(feed->types, number, (struct cursor){ 0 });

	return batch_add(batch, &type->type, type->meaning.kind, time, feed->reader.track->cpu);
}

/* The file does not give the order of equal times. A waking leads to the others, a switch last. */
void
feed_take(struct feed *feed, struct batch *batch, ticks time)
{
	struct compact *compact = &feed->compact;

	if (compact->wakings.time == feed->time)
		compact_take_waking(compact, batch, add_compact(feed, batch, TYPE_WAKING, time));
	else if (feed->events[feed->at].time == feed->time)
		take_plain(feed, batch, time);
	else
		compact_take_switch(compact, batch, add_compact(feed, batch, TYPE_SWITCH, time));
	feed->previous = time;
	feed->time = earliest(feed);
	if (G_UNLIKELY(feed->time == TICKS_MAX))
		load_pieces(feed, batch);
}

void
timer_resolve_callback(const struct ksyms *ksyms, struct event *event)
{
	if (event->address < MAX_KSYM_INDEX) {
		event->other_name = ksyms_find(ksyms, (uint32_t)event->number, event->address);
		event->other = TASK_NONE;
	}
	event->number = -1;
}

uint64_t
bundle_state_clues(struct cursor bundle)
{
	uint64_t matches = 0;

	for (struct wire_field field; wire_next(&bundle, &field);) {
		if (field.key == BUNDLE_EVENT) {
			const struct cursor fields =
				wire_find_bytes(wire_inside(&field), BYTES(TYPE_SWITCH));

			matches |= state_clue(wire_find(fields, SWITCH_PREV_STATE).value);
		} else if (field.key == BUNDLE_COMPACT) {
			struct cursor states =
				wire_find_bytes(wire_inside(&field), COMPACT_PREV_STATES);

			while (cursor_left(&states))
				matches |= state_clue(cursor_varint(&states));
		}
	}
	return matches;
}
