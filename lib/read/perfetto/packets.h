/* A trace is a series of TracePacket messages. This finds them, even after damage. */
#pragma once

#include "lib/read/perfetto/packet_file.h"

#define MAX_MESSAGE_MIB 32

struct packet {
	uint64_t position;
	uint64_t key; /* of the one field that is wanted, or 0 */
	struct byte_range data, interned_data, defaults;
	uint64_t sequence, machine;
	uint64_t time;	/* UINT64_MAX if it has none */
	uint32_t clock; /* 0 if it names none */
	bool after_drop, is_first_on_sequence;
	bool clears_state; /* what earlier packets interned, and their defaults, are void */
	bool needs_state;  /* it has no meaning without those */
	bool cut;	   /* it is the last, and has only what could be read */
	bool damaged;	   /* it covers all up to the next good one, and has only a position */
};

/* Tells whether a packet holds other packets, compressed. */
static inline bool
packet_is_compressed(const struct packet *packet)
{
	return packet->key == PACKET_DEFLATED || packet->key == PACKET_ZSTD;
}

/* Loads one of a packet's messages into a buffer, or as much of it as MAX_MESSAGE_MIB allows. */
static inline struct cursor
packets_load_message(struct packet_file *file, GByteArray *bytes, struct byte_range message)
{
	return packet_file_load(file, bytes, message.begin,
				MIN(message.end - message.begin, MAX_MESSAGE_MIB << 20));
}

/* Tells whether the input starts as a Perfetto trace does. */
bool packets_probe(struct cursor head);
/* Reads the next packet and moves `rest` past it. Returns false at the end. */
bool packets_next(struct packet_file *file, struct byte_range *rest, struct packet *packet);
