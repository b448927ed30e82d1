#include "lib/base/put.h"

#include <stdbool.h>

#define EIGHT_DIGITS UINT64_C(100000000)
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/*
 * The eight decimal digits of a value below 10^8, first digit in the lowest byte. Splitting all
 * lanes at once takes no branch, and numbers of mixed lengths would mispredict every one.
 */
static inline uint64_t
decimal_digits(uint64_t value)
{
	const uint64_t fours = value / 10000 | value % 10000 << 32;
	const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

	return tens | (twos - tens * 10) << 8;
}

/* The same for the eight hexadecimal digits of a 32-bit value, as characters. */
static inline uint64_t
hex_characters(uint32_t value)
{
	uint64_t digits = value;

	digits = (digits | digits << 16) & UINT64_C(0x0000ffff0000ffff);
	digits = (digits | digits << 8) & UINT64_C(0x00ff00ff00ff00ff);
	digits = GUINT64_SWAP_LE_BE((digits | digits << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f));

	const uint64_t letters =
		(digits + UINT64_C(0x0606060606060606)) >> 4 & UINT64_C(0x0101010101010101);

	return digits + ASCII_ZEROS + letters * ('a' - '0' - 10);
}

static inline char *
put_last(char *to, uint64_t characters, unsigned count)
{
	characters = GUINT64_TO_LE(characters >> (8 - count) * 8);
	memcpy(to, &characters, sizeof(characters));
	return to + count;
}

static inline char *
put_short(char *to, uint64_t value)
{
	const uint64_t digits = decimal_digits(value);
	const unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	return put_last(to, digits + ASCII_ZEROS, 8 - zeros);
}

static inline char *
put_group(char *to, uint64_t value, unsigned count)
{
	return put_last(to, decimal_digits(value % EIGHT_DIGITS) + ASCII_ZEROS, count);
}

char *
put_unsigned(char *to, uint64_t value)
{
	if (value < EIGHT_DIGITS)
		return put_short(to, value);

	const uint64_t high = value / EIGHT_DIGITS;

	if (high < EIGHT_DIGITS)
		to = put_short(to, high);
	else
		to = put_group(put_short(to, high / EIGHT_DIGITS), high, 8);
	return put_group(to, value, 8);
}

char *
put_signed(char *to, int64_t value)
{
	const bool negative = value < 0;

	*to = '-';
	return put_unsigned(to + negative, negative ? -(uint64_t)value : (uint64_t)value);
}

char *
put_hex(char *to, uint64_t value)
{
	const unsigned count = (unsigned)(67 - __builtin_clzll(value | 1)) / 4;

	if (count > 8)
		to = put_last(to, hex_characters((uint32_t)(value >> 32)), count - 8);
	return put_last(to, hex_characters((uint32_t)value), MIN(count, 8));
}

char *
put_padded(char *to, uint64_t value, unsigned digits)
{
	if (digits > 16)
		to = put_group(to, value / EIGHT_DIGITS / EIGHT_DIGITS, digits - 16);
	if (digits > 8)
		to = put_group(to, value / EIGHT_DIGITS, MIN(digits - 8, 8));
	return put_group(to, value, MIN(digits, 8));
}

char *
put_thousandths(char *to, double value)
{
	uint64_t whole = (uint64_t)value;
	/* Exact wherever a tie is possible: a double of 2^-11 or more has no bit below 2^-63. */
	const uint64_t fraction = (uint64_t)(int64_t)((value - (double)whole) * 0x1p63) << 1;
	const __uint128_t scaled = (__uint128_t)fraction * 1000;
	const uint64_t rest = (uint64_t)scaled, half = UINT64_C(1) << 63;
	uint64_t thousandths = (uint64_t)(scaled >> 64);

	thousandths += rest > half - (thousandths & 1); /* ties go to the even digit */
	if (thousandths == 1000) {
		thousandths = 0;
		whole++;
	}
	to = put_unsigned(to, whole);
	*to++ = '.';
	return put_group(to, thousandths, 3);
}

void
append_unsigned(GString *out, uint64_t value)
{
	put_done(out, put_unsigned(put_room(out, PUT_NUMBER_ROOM), value));
}

void
append_signed(GString *out, int64_t value)
{
	put_done(out, put_signed(put_room(out, PUT_NUMBER_ROOM), value));
}

void
append_grouped(GString *out, uint64_t value)
{
	char digits[PUT_NUMBER_ROOM];
	const size_t count = (size_t)(put_unsigned(digits, value) - digits);

	for (size_t i = 0; i < count; i++) {
		if (i > 0 && (count - i) % 3 == 0)
			g_string_append_c(out, ',');
		g_string_append_c(out, digits[i]);
	}
}

void
append_counted(GString *out, uint64_t count, const char *one, const char *many)
{
	append_grouped(out, count);
	g_string_append_c(out, ' ');
	g_string_append(out, count == 1 ? one : many);
}
