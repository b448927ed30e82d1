#include "lib/read/perfetto/compact.h"

void
compact_reset(struct compact *compact)
{
	compact->switches.time = compact->wakings.time = TICKS_MAX;
}

void
compact_clear(struct compact *compact)
{
	g_free(compact->names);
}

static struct cursor *
column_of(struct compact *compact, uint64_t key)
{
	struct cursor *const switches = compact->switches.columns;
	struct cursor *const wakings = compact->wakings.columns;
	struct cursor *const by_number[] = {
		[1] = &switches[COMPACT_TIME],	[2] = &switches[COMPACT_DETAIL],
		[3] = &switches[COMPACT_TID],	[4] = &switches[COMPACT_PRIO],
		[6] = &switches[COMPACT_NAME],	[7] = &wakings[COMPACT_TIME],
		[8] = &wakings[COMPACT_TID],	[9] = &wakings[COMPACT_DETAIL],
		[10] = &wakings[COMPACT_PRIO],	[11] = &wakings[COMPACT_NAME],
		[12] = &wakings[COMPACT_FLAGS],
	};

	return (key & 7) == WIRE_BYTES && key >> 3 < G_N_ELEMENTS(by_number) ? by_number[key >> 3]
									     : NULL;
}

/* Each number ends in a byte whose high bit is clear. */
static size_t
count_numbers(const struct cursor *column)
{
	const uint64_t ones = 0x0101010101010101;
	size_t count = 0, at = 0;

	for (; at + 8 <= column->length; at += 8)
		count += (~load_u64(column->base + at, false) >> 7 & ones) * ones >> 56;
	for (; at < column->length; at++)
		count += column->base[at] < 0x80;
	return count;
}

static bool
columns_agree(const struct compact_rows *rows)
{
	const size_t count = count_numbers(&rows->columns[COMPACT_TIME]);

	for (size_t i = COMPACT_DETAIL; i < COMPACT_COLUMNS; i++)
		if ((i != COMPACT_FLAGS || rows->columns[i].length) &&
		    count_numbers(&rows->columns[i]) != count)
			return false;
	return true;
}

/* The first time is whole, and each later one counts from the one before. */
static inline void
advance(struct compact_rows *rows)
{
	struct cursor *times = &rows->columns[COMPACT_TIME];

	rows->time = cursor_left(times) ? rows->time + cursor_varint(times) : TICKS_MAX;
}

/* Adds a name to the table. `slack` is how many readable bytes follow the field. */
static inline void
add_name(struct compact *compact, struct batch *batch, const struct wire_field *field, size_t slack)
{
	if (G_UNLIKELY(compact->name_count == compact->name_capacity)) {
		compact->name_capacity = MAX(2 * compact->name_capacity, 64);
		compact->names = g_renew(name_id, compact->names, compact->name_capacity);
	}
	compact->names[compact->name_count++] =
		slack >= 16 ? batch_name_with_slack(batch, field->bytes, field->value)
			    : batch_name(batch, field->bytes, field->value);
}

bool
compact_load(struct compact *compact, struct cursor message, struct batch *batch)
{
	compact->name_count = 0;
	compact->switches = compact->wakings = (struct compact_rows){ 0 };
	for (struct wire_field field; wire_next(&message, &field);) {
		if (field.key == COMPACT_NAME_TABLE) {
			add_name(compact, batch, &field, cursor_left(&message));
		} else if (column_of(compact, field.key)) {
			*column_of(compact, field.key) = wire_inside(&field);
		}
	}
	if (message.overrun || !columns_agree(&compact->switches) ||
	    !columns_agree(&compact->wakings)) {
		compact_reset(compact);
		return false;
	}
	advance(&compact->switches);
	advance(&compact->wakings);
	return true;
}

struct compact_row {
	uint64_t detail, tid, prio;
	name_id name;
};

__attribute__((always_inline)) static inline struct compact_row
next_row(const struct compact *compact, struct compact_rows *rows, struct event *event)
{
	const uint64_t name = cursor_small_varint(&rows->columns[COMPACT_NAME]);
	const struct compact_row row = {
		.detail = cursor_varint(&rows->columns[COMPACT_DETAIL]),
		.tid = cursor_varint(&rows->columns[COMPACT_TID]),
		.prio = cursor_small_varint(&rows->columns[COMPACT_PRIO]),
		.name = name < compact->name_count ? compact->names[name] : 0,
	};

	binding_set_number(event, ROLE_OTHER, (int32_t)row.tid, NULL);
	binding_set_number(event, ROLE_OTHER_PRIO, (int32_t)row.prio, NULL);
	event->other_name = row.name;
	advance(rows);
	return row;
}

/* A payload is written as a plain event's would be, so that the two are shown alike. */
static void
put_number(struct batch *batch, uint8_t key, uint64_t value)
{
	char *const start = (char *)batch_take(batch, 1 + VARINT_ROOM);

	*start = (char)key;
	batch->used -= (size_t)(start + 1 + VARINT_ROOM - put_varint(start + 1, value));
}

static void
put_name(struct batch *batch, uint8_t key, name_id name)
{
	const char *text = name ? name_text(name) : "";
	const size_t length = strlen(text);

	put_number(batch, key, length);
	memcpy(batch_take(batch, length), text, length);
}

static void
end_payload(const struct batch *batch, struct event *event)
{
	event_set_payload(event, event->payload,
			  (size_t)(batch->bytes + batch->used - event->payload));
}

void
compact_next_switch(struct compact *compact, struct batch *batch, struct event *event)
{
	const struct compact_row row = next_row(compact, &compact->switches, event);

	binding_set_number(event, ROLE_STATE, (int64_t)row.detail,
			   ((const struct ftrace_type *)event->type)->states);
	if (!(batch->wants.payloads & KIND(EVENT_SWITCH)))
		return;
	event->payload = batch_take(batch, 0);
	put_number(batch, SWITCH_PREV_STATE, row.detail);
	put_name(batch, SWITCH_NEXT_COMM, row.name);
	put_number(batch, SWITCH_NEXT_PID, row.tid);
	put_number(batch, SWITCH_NEXT_PRIO, row.prio);
	end_payload(batch, event);
}

void
compact_next_waking(struct compact *compact, struct batch *batch, struct event *event)
{
	const struct compact_row row = next_row(compact, &compact->wakings, event);

	binding_set_number(event, ROLE_TARGET_CPU, (int64_t)row.detail, NULL);
	event->flags |= event_flags_from_common_flags(
		(unsigned)cursor_small_varint(&compact->wakings.columns[COMPACT_FLAGS]));
	if (!(batch->wants.payloads & KIND(EVENT_WAKING)))
		return;
	event->payload = batch_take(batch, 0);
	put_name(batch, WAKING_COMM, row.name);
	put_number(batch, WAKING_PID, row.tid);
	put_number(batch, WAKING_PRIO, row.prio);
	put_number(batch, WAKING_TARGET_CPU, row.detail);
	end_payload(batch, event);
}
