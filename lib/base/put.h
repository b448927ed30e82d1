/*
 * Appending to a GString at the speed that millions of lines need. Ask put_room() for space,
 * write through the put_*() functions, each of which returns the new end, and put_done().
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Room for any one number. */
#define PUT_NUMBER_ROOM 32

static inline char *
put_room(GString *out, size_t size)
{
	if (G_UNLIKELY(out->len + size >= out->allocated_len)) {
		const size_t length = out->len;

		g_string_set_size(out, length + size);
		out->len = length;
	}
	return out->str + out->len;
}

static inline void
put_done(GString *out, char *end)
{
	*end = '\0';
	out->len = (size_t)(end - out->str);
}

static inline char *
put_bytes(char *to, const void *bytes, size_t size)
{
	memcpy(to, bytes, size);
	return to + size;
}

#define put_literal(to, text) put_bytes(to, "" text, sizeof(text) - 1)

static inline void
append_bytes(GString *out, const void *bytes, size_t size)
{
	put_done(out, put_bytes(put_room(out, size), bytes, size));
}

/* May scribble on PUT_NUMBER_ROOM bytes, since a copy of a fixed size takes no call. */
static inline char *
put_string(char *to, const GString *text)
{
	if (G_UNLIKELY(text->len > PUT_NUMBER_ROOM || text->allocated_len < PUT_NUMBER_ROOM))
		return put_bytes(to, text->str, text->len);
	return (char *)memcpy(to, text->str, PUT_NUMBER_ROOM) + text->len;
}

static inline void
append_string(GString *out, const GString *text)
{
	put_done(out, put_string(put_room(out, text->len + PUT_NUMBER_ROOM), text));
}

#define append_literal(out, text) append_bytes(out, "" text, sizeof(text) - 1)

/* These may scribble on all PUT_NUMBER_ROOM bytes after `to`. */
char *put_unsigned(char *to, uint64_t value);
char *put_signed(char *to, int64_t value);
char *put_hex(char *to, uint64_t value); /* lower case, no prefix */
/* Exactly `digits` (1 to 19) decimal digits, with leading zeros; the value must fit. */
char *put_padded(char *to, uint64_t value, unsigned digits);
/* What printf's "%.3f" writes, for 0 <= value < 2^64. */
char *put_thousandths(char *to, double value);

void append_unsigned(GString *out, uint64_t value);
void append_signed(GString *out, int64_t value);
/* 1,234,567, in any locale. */
void append_grouped(GString *out, uint64_t value);
/* "1 thread", "1,234 threads". */
void append_counted(GString *out, uint64_t count, const char *one, const char *many);
