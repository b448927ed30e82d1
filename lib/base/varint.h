/*
 * A varint has seven bits in each byte, lowest first. Every byte but the last has its top bit set.
 */
#pragma once

#include "lib/base/cursor.h"

#define VARINT_ROOM 10

/* Writes a varint, and returns the new end. */
static inline char *
put_varint(char *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

/* Joins the seven-bit groups in the bytes of a word into one number. */
static inline uint64_t
varint_squeeze(uint64_t word)
{
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* Reads a varint. Lengths cannot be predicted, so it reads up to eight bytes without a branch. */
static inline __attribute__((always_inline)) uint64_t
cursor_varint(struct cursor *c)
{
	if (G_LIKELY(c->length - c->offset >= 8)) {
		const uint64_t word = load_u64(c->base + c->offset, false);
		const uint64_t ends = ~word & 0x8080808080808080;

		if (G_LIKELY(ends)) {
			c->offset += (size_t)__builtin_ctzll(ends) / 8 + 1;
			return varint_squeeze(word & (ends ^ (ends - 1)));
		}
	}

	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && c->offset < c->length; shift += 7) {
		const uint8_t byte = c->base[c->offset++];

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	c->overrun = true;
	return 0;
}

/* Reads a varint that usually has one byte. */
static inline __attribute__((always_inline)) uint64_t
cursor_small_varint(struct cursor *c)
{
	if (G_LIKELY(c->offset < c->length && c->base[c->offset] < 0x80))
		return c->base[c->offset++];
	return cursor_varint(c);
}
