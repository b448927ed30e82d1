/*
 * Appends to a GString fast enough for millions of lines. Get space from put_room(), write with the
 * put_*() functions, each of which returns the new end, and then call put_done().
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Any one number fits in this many bytes. */
#define PUT_NUMBER_ROOM 32

/* Makes room for `size` more bytes, and returns where they start. */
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

/* Ends the string at `end`, which is within the room that put_room() made. */
static inline void
put_done(GString *out, char *end)
{
	*end = '\0';
	out->len = (size_t)(end - out->str);
}

/* Copies bytes, as GNU's mempcpy() does. */
static inline void *
put_bytes(void *to, const void *bytes, size_t size)
{
	return (char *)memcpy(to, bytes, size) + size;
}

#define put_literal(to, text) ((char *)put_bytes(to, "" text, sizeof(text) - 1))

/* Appends bytes to a string. */
static inline void
append_bytes(GString *out, const void *bytes, size_t size)
{
	put_done(out, put_bytes(put_room(out, size), bytes, size));
}

/* Copies a string. It may overwrite PUT_NUMBER_ROOM bytes, since a fixed-size copy is inlined. */
static inline char *
put_string(char *to, const GString *text)
{
	if (G_UNLIKELY(text->len > PUT_NUMBER_ROOM || text->allocated_len < PUT_NUMBER_ROOM))
		return put_bytes(to, text->str, text->len);
	return (char *)memcpy(to, text->str, PUT_NUMBER_ROOM) + text->len;
}

/* Appends one string to another. */
static inline void
append_string(GString *out, const GString *text)
{
	put_done(out, put_string(put_room(out, text->len + PUT_NUMBER_ROOM), text));
}

#define append_literal(out, text) append_bytes(out, "" text, sizeof(text) - 1)

/* Writes a decimal. Like those below, it may overwrite all PUT_NUMBER_ROOM bytes after `to`. */
char *put_unsigned(char *to, uint64_t value);
/* Writes a signed decimal. */
char *put_signed(char *to, int64_t value);
/* Writes a number in lower-case hex, with no prefix. */
char *put_hex(char *to, uint64_t value);
/* Writes exactly `digits` (1 to 19) decimal digits, with leading zeros. The value must fit. */
char *put_padded(char *to, uint64_t value, unsigned digits);
/* Writes what printf's "%.3f" would, for 0 <= value < 2^64. */
char *put_thousandths(char *to, double value);

/* Appends a decimal. */
void append_unsigned(GString *out, uint64_t value);
/* Appends a signed decimal. */
void append_signed(GString *out, int64_t value);
/* Appends a number with commas, as in 1,234,567, in any locale. */
void append_grouped(GString *out, uint64_t value);
/* Appends a count and its noun, as in "1 thread" or "1,234 threads". */
void append_counted(GString *out, uint64_t count, const char *one, const char *many);
