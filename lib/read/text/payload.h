/* An event's payload is the body of its line, and then any lines of its stack. */
#pragma once

#include "lib/read/text/types.h"

#define SYSCALL_ARGUMENTS 6

/* Returns the functions that look into the payloads of this type. */
const struct event_ops *payload_ops(const struct text_type *type);

/* Returns a name's bytes, which it puts in `room` if trace-cmd printed them as an array. */
struct token payload_name(struct token text, uint8_t room[2 * SCAN_WIDTH]);
/* Reads an ARRAY[] of `declared` little-endian longs. Returns their number, or 0 for other text. */
size_t payload_longs(struct token text, size_t declared, uint64_t longs[MAX_FRAMES]);
