/* Builds protobuf messages, and writes them as Perfetto's packets. */
#pragma once

#include "tests/support/scenario.h"

/* The raw and the monotonic clock are this far behind the boot clock. */
#define CLOCK_LAG_NS 40000000000

/* Appends a bare varint, as in a packed field. */
void pb_varint(GString *out, uint64_t value);
/* Appends a field that is a varint. */
void pb_number(GString *out, uint64_t field, uint64_t value);
/* Appends a field that has a length. */
void pb_bytes(GString *out, uint64_t field, const char *bytes, size_t size);
/* Appends a field that is a string. */
void pb_text(GString *out, uint64_t field, const char *text);
/* Appends the message as a field, and empties it. */
void pb_message(GString *out, uint64_t field, GString *message);

/* Appends a packet that holds one message. With `dropped`, it says that others were lost. */
void packet_put(GString *out, unsigned field, const GString *message, unsigned sequence,
		bool dropped);
/* Writes packets out, compressed if the tool was told to, and empties `packets`. */
void packets_write(GString *packets, bool last);
/* Writes one packet, given its fields but for the sequence, and empties it. */
void packet_write(GString *packet, uint64_t sequence);

/* Returns a name's place in a table, counting from 0. A new name is added, and is not copied. */
unsigned interned_index(GPtrArray *names, const char *name);

/* Returns one of a step's numbers as a varint holds it, or 0. */
static inline uint64_t
step_unsigned(const struct step *step, const char *key)
{
	return (uint64_t)step_field(step, key, 0);
}
