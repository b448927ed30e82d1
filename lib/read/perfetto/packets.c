#include "lib/read/perfetto/packets.h"

#define MAX_PACKET_FIELDS 64
#define PROBED_PACKETS 2

static bool
is_packet(struct cursor fields, uint64_t length)
{
	for (struct wire_field field; fields.offset < fields.length;) {
		if (!wire_head(&fields, &field))
			return fields.length < length && fields.offset == fields.length;
		if (wire_has_bytes(&field) && !cursor_take(&fields, field.value))
			return field.value <= length - fields.offset;
	}
	return true;
}

bool
packets_probe(struct cursor head)
{
	for (unsigned whole = 0; whole < PROBED_PACKETS; whole++) {
		struct wire_field field;

		if (!wire_head(&head, &field))
			return whole && head.offset == head.length;

		const struct cursor fields =
			cursor_part(&head, MIN(field.value, cursor_left(&head)));

		if (field.key != TRACE_PACKET || !is_packet(fields, field.value))
			return false;
		/* The key is a newline, so any short text could pass for a packet that is cut. */
		if (fields.length < field.value)
			return whole || field.value > INT8_MAX;
	}
	return true;
}

static void
parse_packet_field(struct packet *packet, const struct wire_field *field, struct byte_range inside)
{
	switch (field->key) {
	case PACKET_BUNDLE:
	case PACKET_PROCESS_TREE:
	case PACKET_FTRACE_STATS:
	case PACKET_TRACE_STATS:
	case PACKET_SYSTEM_INFO:
	case PACKET_TASK_STATE:
	case PACKET_TASK_RENAME:
	case PACKET_GENERIC_TREE:
	case PACKET_TRACK_EVENT:
	case PACKET_TRACK_DESCRIPTOR:
	case PACKET_PROCESS_DESCRIPTOR:
	case PACKET_THREAD_DESCRIPTOR:
	case PACKET_CLOCK_SNAPSHOT:
	case PACKET_DEFLATED:
	case PACKET_ZSTD:
		packet->key = field->key;
		packet->data = inside;
		break;
	case PACKET_SEQUENCE:
		packet->sequence = (uint32_t)field->value;
		break;
	case PACKET_AFTER_DROP:
		packet->after_drop = field->value;
		break;
	case PACKET_FIRST_ON_SEQUENCE:
		packet->is_first_on_sequence = field->value;
		break;
	case PACKET_INTERNED_DATA:
		packet->interned_data = inside;
		break;
	case PACKET_SEQUENCE_FLAGS:
		packet->clears_state |= field->value & SEQ_INCREMENTAL_STATE_CLEARED;
		packet->needs_state = field->value & SEQ_NEEDS_INCREMENTAL_STATE;
		break;
	case PACKET_STATE_CLEARED:
		packet->clears_state |= field->value != 0;
		break;
	case PACKET_DEFAULTS:
		packet->defaults = inside;
		break;
	case PACKET_CLOCK:
		packet->clock = (uint32_t)field->value;
		break;
	case PACKET_TIME:
		packet->time = field->value;
		break;
	case PACKET_MACHINE:
		packet->machine = field->value;
		break;
	default:
		break;
	}
}

/* Reads a packet and moves `rest` past it. If it is not whole, returns false with what was read. */
static bool
read_packet(struct packet_file *file, struct byte_range *rest, struct packet *packet)
{
	struct byte_range after = *rest, fields, inside;
	struct wire_field field;

	*packet = (struct packet){ .position = rest->begin,
				   .time = UINT64_MAX,
				   .cut = rest->end - rest->begin < WIRE_HEAD_BYTES };
	if (!packet_file_field(file, &after, &field, &fields) || field.key != TRACE_PACKET)
		return false;
	packet->cut = fields.end > rest->end;
	for (unsigned count = 0;
	     count < MAX_PACKET_FIELDS && packet_file_field(file, &fields, &field, &inside);
	     count++)
		parse_packet_field(packet, &field,
				   (struct byte_range){ inside.begin, MIN(inside.end, rest->end) });
	if (packet->cut || fields.begin != fields.end)
		return false;
	*rest = after;
	return true;
}

/* Finds the next whole packet that holds events and is followed by another, or else the end. */
static uint64_t
next_good_packet(struct packet_file *file, struct byte_range rest)
{
	uint8_t bytes[4096];

	for (uint64_t at = rest.begin + 1; at < rest.end; at += sizeof(bytes)) {
		const size_t got =
			packet_file_read(file, at, bytes, MIN(sizeof(bytes), rest.end - at));

		for (size_t i = 0; i < got; i++) {
			struct byte_range after = { at + i, rest.end };
			struct packet packet, following;
			uint64_t cpu;

			if (bytes[i] == TRACE_PACKET && read_packet(file, &after, &packet) &&
			    (packet_is_compressed(&packet) ||
			     (packet.key == PACKET_TASK_STATE && packet.time != UINT64_MAX) ||
			     (packet.key == PACKET_TRACK_EVENT && packet.sequence) ||
			     (packet.key == PACKET_BUNDLE && packet.sequence &&
			      packet_file_find(file, packet.data, BUNDLE_CPU, &cpu))) &&
			    (after.begin == after.end || read_packet(file, &after, &following) ||
			     following.cut))
				return at + i;
		}
	}
	return rest.end;
}

bool
packets_next(struct packet_file *file, struct byte_range *rest, struct packet *packet)
{
	if (rest->begin >= rest->end)
		return false;
	if (read_packet(file, rest, packet))
		return true;
	/* A length that is damaged looks like a cut, except that packets follow it. */
	rest->begin = next_good_packet(file, *rest);
	if (!packet->cut || rest->begin < rest->end)
		*packet = (struct packet){ .position = packet->position, .damaged = true };
	return true;
}
