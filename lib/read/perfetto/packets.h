/* A trace is a run of packets. This finds them, and finds the next one after damage. */
#pragma once

#include "lib/read/perfetto/pbfile.h"

struct packet {
	uint64_t place;
	uint64_t key; /* of the one field that is wanted, or 0 */
	struct places data, interned_data;
	uint64_t sequence, machine;
	uint64_t time; /* UINT64_MAX if it has none */
	bool after_drop, is_first_on_sequence;
	bool clears_interned_data; /* that of the packets before it */
	bool cut;		   /* it is the last, and has only what could be read */
	bool damaged; /* it stands for all up to the next good one, and has only a place */
};

static inline bool
packet_is_compressed(const struct packet *packet)
{
	return packet->key == PACKET_DEFLATED || packet->key == PACKET_ZSTD;
}

/* Whether the input starts as a trace does. */
bool packets_probe(struct cursor head);
/* Moves `rest` past the packet. False at the end. */
bool packets_next(struct pbfile *file, struct places *rest, struct packet *packet);
