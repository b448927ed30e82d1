/* An event's payload is the body of its line, and then any lines of its stack. */
#pragma once

#include "lib/read/text/types.h"

const struct event_ops *payload_ops(const struct text_type *type);

/* A name's bytes, which are in `room` if trace-cmd printed them as an array. */
struct token payload_name(struct token text, uint8_t room[2 * SCAN_WIDTH]);
/* The numbers in an ARRAY[] of `declared` little-endian longs; 0 if it is something else. */
size_t payload_longs(struct token text, size_t declared, uint64_t longs[MAX_FRAMES]);

#define SYSCALL_ARGUMENTS 6
