/*
 * Scans a line many bytes at a time, since a loop over bytes mispredicts once for every word. A
 * line ends in '\n', which stops every scan, and SCAN_SLACK more bytes can be read after it.
 */
#pragma once

#include "lib/base/cursor.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SCAN_WIDTH 16
#define SCAN_SLACK 64

typedef signed char scan_block __attribute__((vector_size(SCAN_WIDTH)));

struct token {
	const char *at;
	size_t length;
};

#define TOKEN(text) ((struct token){ "" text, sizeof(text) - 1 })

/* Returns the token from begin up to end. */
static inline struct token
token_between(const char *begin, const char *end)
{
	return (struct token){ begin, (size_t)(end - begin) };
}

/* Returns the byte after a token. */
static inline const char *
token_end(struct token token)
{
	return token.at + token.length;
}

/* Tells whether a token starts with the text. */
static inline bool
token_starts(struct token token, const char *text)
{
	return token.length >= strlen(text) && memcmp(token.at, text, strlen(text)) == 0;
}

/* Tells whether a token ends with the text. */
static inline bool
token_ends(struct token token, const char *text)
{
	return token.length >= strlen(text) &&
	       memcmp(token_end(token) - strlen(text), text, strlen(text)) == 0;
}

/* Tells whether a token equals the text. */
static inline bool
token_is(struct token token, const char *text)
{
	return token.length == strlen(text) && token_starts(token, text);
}

/* Returns the first place where a token holds the text, or NULL. */
static inline const char *
token_find(struct token token, const char *text)
{
	return memmem(token.at, token.length, text, strlen(text));
}

/* Returns a token without the white space at its ends. */
static inline struct token
token_trim(struct token token)
{
	while (token.length && g_ascii_isspace(*token.at))
		token = token_between(token.at + 1, token_end(token));
	while (token.length && g_ascii_isspace(token_end(token)[-1]))
		token.length--;
	return token;
}

/* Loads SCAN_WIDTH bytes. */
static inline scan_block
block_at(const char *at)
{
	scan_block block;

	memcpy(&block, at, sizeof(block));
	return block;
}

/* Loads `length` bytes, at most SCAN_WIDTH, and pads them with zeros. */
static inline scan_block
block_of(const char *at, size_t length)
{
	const scan_block places = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

	return block_at(at) & (places < (signed char)length);
}

/* Returns a bit for each byte where a comparison of blocks held. The lowest is the first byte. */
static inline unsigned
block_bits(scan_block held)
{
#ifdef __SSE2__
	return (unsigned)_mm_movemask_epi8((__m128i)held);
#else
	const uint64_t tops = UINT64_C(0x8080808080808080), gather = UINT64_C(0x2040810204081);

	return (unsigned)((load_u64(&held, false) & tops) * gather >> 56 |
			  (load_u64((const char *)&held + 8, false) & tops) * gather >> 56 << 8);
#endif
}

/* Returns the first byte that is not a space. */
static inline const char *
skip_spaces(const char *at)
{
	unsigned others;

	while (G_UNLIKELY(!(others = block_bits(block_at(at) != ' '))))
		at += SCAN_WIDTH;
	return at + __builtin_ctz(others);
}

/* Returns the first space or `stop`, or the end of the line. */
static inline const char *
word_end(const char *at, signed char stop)
{
	for (;; at += SCAN_WIDTH) {
		const scan_block block = block_at(at);
		const unsigned ends =
			block_bits((block == ' ') | (block == '\n') | (block == stop));

		if (ends)
			return at + __builtin_ctz(ends);
	}
}

/* Tells whether a byte is a decimal digit. */
static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Reads the given text. Each take_*() moves *at past what it reads, and only if that is there. */
static inline bool
take_text(const char **at, const char *text)
{
	if (memcmp(*at, text, strlen(text)) != 0)
		return false;
	*at += strlen(text);
	return true;
}

/* Converts eight digit values, with the first in the lowest byte, to a number. */
static inline uint64_t
eight_digits(uint64_t digits)
{
	digits = (digits * 2561 >> 8) & UINT64_C(0x00ff00ff00ff00ff);
	digits = (digits * 6553601 >> 16) & UINT64_C(0x0000ffff0000ffff);
	return digits * UINT64_C(42949672960001) >> 32;
}

/* Reads a decimal. */
static inline bool
take_unsigned(const char **at, uint64_t *value)
{
	const uint64_t digits = load_u64(*at, false) ^ UINT64_C(0x3030303030303030);
	const uint64_t others =
		((digits + UINT64_C(0x7676767676767676)) | digits) & UINT64_C(0x8080808080808080);

	if (G_LIKELY(others)) {
		const unsigned count = (unsigned)__builtin_ctzll(others) / 8;

		if (!count)
			return false;
		*value = eight_digits(digits << (64 - 8 * count));
		*at += count;
		return true;
	}

	const char *next = *at + 8;

	for (*value = eight_digits(digits); is_digit(*next); next++)
		if (!g_uint64_checked_mul(value, *value, 10) ||
		    !g_uint64_checked_add(value, *value, (uint64_t)(*next - '0')))
			return false;
	*at = next;
	return true;
}

/* Reads a signed decimal. A negative number wraps. */
static inline bool
take_signed(const char **at, uint64_t *value)
{
	if (G_LIKELY(**at != '-'))
		return take_unsigned(at, value);

	const char *digits = *at + 1;

	if (!take_unsigned(&digits, value))
		return false;
	*value = -*value;
	*at = digits;
	return true;
}

/* Reads a hex number, with or without 0x. */
static inline bool
take_hex(const char **at, uint64_t *value)
{
	const char *const first = *at + ((*at)[0] == '0' && (*at)[1] == 'x' ? 2 : 0), *next = first;

	for (*value = 0; g_ascii_isxdigit(*next); next++)
		*value = *value << 4 | (uint64_t)((*next & 0xf) + (*next >> 6) * 9);
	if (next == first || next - first > 16)
		return false;
	*at = next;
	return true;
}
