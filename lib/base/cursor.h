/*
 * A cursor reads bytes with bounds checks. Read the fields in order, then test `overrun` once
 * before trusting any of them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (G_BYTE_ORDER == G_BIG_ENDIAN)

struct cursor {
	const uint8_t *base;
	size_t length, offset; /* offset <= length, always */
	bool big_endian;
	bool overrun; /* sticky; offset stays at the failed read */
};

/* Rounds a record's size up to 8 bytes, so that the next one can be used in place. */
static inline size_t
padded_size(size_t size)
{
	return size + -size % sizeof(uint64_t);
}

/* Loads a 16-bit number from any address, in the given byte order. */
static inline uint16_t
load_u16(const void *bytes, bool big_endian)
{
	uint16_t value;

	memcpy(&value, bytes, sizeof(value));
	return (uint16_t)(big_endian ? GUINT16_FROM_BE(value) : GUINT16_FROM_LE(value));
}

/* Loads a 32-bit number from any address, in the given byte order. */
static inline uint32_t
load_u32(const void *bytes, bool big_endian)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return big_endian ? GUINT32_FROM_BE(value) : GUINT32_FROM_LE(value);
}

/* Loads a 64-bit number from any address, in the given byte order. */
static inline uint64_t
load_u64(const void *bytes, bool big_endian)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return big_endian ? GUINT64_FROM_BE(value) : GUINT64_FROM_LE(value);
}

/* Loads a number of 1, 2, 4 or 8 bytes. */
static inline uint64_t
load_unsigned(const void *bytes, size_t size, bool big_endian)
{
	if (size == 4)
		return load_u32(bytes, big_endian);
	if (size == 8)
		return load_u64(bytes, big_endian);
	return size == 2 ? load_u16(bytes, big_endian) : *(const uint8_t *)bytes;
}

/* Returns the signed value of a number of `size` bytes. */
static inline int64_t
sign_extend(uint64_t value, size_t size)
{
	const uint64_t sign = UINT64_C(1) << (size * 8 - 1);

	return (int64_t)((value ^ sign) - sign);
}

/* Returns a cursor at the start of these bytes. */
static inline struct cursor
cursor_over(const void *bytes, size_t length, bool big_endian)
{
	return (struct cursor){ .base = bytes, .length = length, .big_endian = big_endian };
}

/* Returns the number of bytes that have not been read. */
static inline size_t
cursor_left(const struct cursor *c)
{
	return c->overrun ? 0 : c->length - c->offset;
}

/* Reads `size` bytes and returns their address, or NULL on overrun. */
static inline const uint8_t *
cursor_take(struct cursor *c, uint64_t size)
{
	if (c->overrun || size > c->length - c->offset) {
		c->overrun = true;
		return NULL;
	}
	c->offset += size;
	return c->base + (c->offset - size);
}

/* Reads a number of 1, 2, 4 or 8 bytes. It returns 0 on overrun, as do the four below. */
static inline uint64_t
cursor_unsigned(struct cursor *c, size_t size)
{
	const uint8_t *bytes = cursor_take(c, size);

	return bytes ? load_unsigned(bytes, size, c->big_endian) : 0;
}

/* Reads one byte. */
static inline uint8_t
cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_unsigned(c, 1);
}

/* Reads a 16-bit number. */
static inline uint16_t
cursor_u16(struct cursor *c)
{
	return (uint16_t)cursor_unsigned(c, 2);
}

/* Reads a 32-bit number. */
static inline uint32_t
cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_unsigned(c, 4);
}

/* Reads a 64-bit number. */
static inline uint64_t
cursor_u64(struct cursor *c)
{
	return cursor_unsigned(c, 8);
}

/* Returns a cursor over the next `size` bytes. It has overrun if they are not there. */
static inline struct cursor
cursor_part(struct cursor *c, uint64_t size)
{
	const uint8_t *bytes = cursor_take(c, size);
	struct cursor part = cursor_over(bytes, bytes ? size : 0, c->big_endian);

	part.overrun = !bytes;
	return part;
}

/* Reads a NUL-terminated string, or returns "" on overrun. */
static inline const char *
cursor_string(struct cursor *c)
{
	const size_t left = cursor_left(c);
	const size_t length = left ? strnlen((const char *)c->base + c->offset, left) : 0;
	const uint8_t *bytes = cursor_take(c, length + 1);

	return bytes ? (const char *)bytes : "";
}

/* Skips the next `size` bytes if they equal `bytes`, and tells whether they did. */
static inline bool
cursor_match(struct cursor *c, const void *bytes, size_t size)
{
	if (cursor_left(c) < size || memcmp(c->base + c->offset, bytes, size) != 0)
		return false;
	c->offset += size;
	return true;
}
