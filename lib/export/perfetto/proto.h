/* Appends protobuf fields to a message. A key is VARINT() or BYTES() of the field's number. */
#pragma once

#include "lib/base/names.h"
#include "lib/base/put.h"
#include "lib/read/perfetto/wire.h"

/* Appends a number with no key, as in a packed field. A negative one takes ten bytes. */
static inline void
proto_packed(GString *message, int64_t value)
{
	put_done(message, put_varint(put_room(message, VARINT_ROOM), (uint64_t)value));
}

/* Appends a number. */
static inline void
proto_number(GString *message, unsigned key, int64_t value)
{
	put_done(message,
		 put_varint(put_varint(put_room(message, WIRE_HEAD_BYTES), key), (uint64_t)value));
}

/* Appends a text, which may be NULL for none. */
static inline void
proto_text(GString *message, unsigned key, const char *text)
{
	if (!text)
		return;
	proto_number(message, key, (int64_t)strlen(text));
	append_bytes(message, text, strlen(text));
}

/* Appends an inner message or a packed field, and empties that for its next use. */
static inline void
proto_move(GString *message, unsigned key, GString *inner)
{
	proto_number(message, key, (int64_t)inner->len);
	append_string(message, inner);
	put_done(inner, inner->str);
}
