#include "lib/base/put.h"

#include <stdbool.h>

#include "lib/base/wide.h"

#define HEX_PAIRS(a)                                                                               \
	a "0" a "1" a "2" a "3" a "4" a "5" a "6" a "7" a "8" a "9" a "a" a "b" a "c" a "d" a      \
	  "e" a "f"
#define FOUR_DIGITS 10000
#define EIGHT_DIGITS UINT64_C(100000000)
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/*
 * Returns the digits of two values below 10^4, one in each half, with the first digit in the lowest
 * byte. It takes no branch, since numbers of mixed lengths would be mispredicted.
 */
static inline uint64_t
digits_of_halves(uint64_t fours)
{
	const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

	return tens | (twos - tens * 10) << 8;
}

/* Returns the eight digits of a value below 10^8. */
static inline uint64_t
decimal_digits(uint32_t value)
{
	return digits_of_halves(value / FOUR_DIGITS | (uint64_t)(value % FOUR_DIGITS) << 32);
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
	const uint64_t digits = decimal_digits((uint32_t)value);
	const unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	return put_last(to, digits + ASCII_ZEROS, 8 - zeros);
}

static inline char *
put_group(char *to, uint64_t value, unsigned count)
{
	return put_last(to, decimal_digits((uint32_t)(value % EIGHT_DIGITS)) + ASCII_ZEROS, count);
}

G_GNUC_NO_INLINE static char *
put_long(char *to, uint64_t value)
{
	const uint64_t high = value / EIGHT_DIGITS;

	if (high < EIGHT_DIGITS)
		to = put_short(to, high);
	else
		to = put_group(put_short(to, high / EIGHT_DIGITS), high, 8);
	return put_group(to, value, 8);
}

char *
put_unsigned(char *to, uint64_t value)
{
	return value < EIGHT_DIGITS ? put_short(to, value) : put_long(to, value);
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
	static const char pairs[] = HEX_PAIRS("0") HEX_PAIRS("1") HEX_PAIRS("2") HEX_PAIRS("3")
		HEX_PAIRS("4") HEX_PAIRS("5") HEX_PAIRS("6") HEX_PAIRS("7") HEX_PAIRS("8")
			HEX_PAIRS("9") HEX_PAIRS("a") HEX_PAIRS("b") HEX_PAIRS("c") HEX_PAIRS("d")
				HEX_PAIRS("e") HEX_PAIRS("f");
	const unsigned zeros = (unsigned)__builtin_clzll(value | 1) / 4;

	value <<= 4 * zeros;
#pragma GCC unroll 8
	for (size_t byte = 0; byte < 8; byte++)
		memcpy(to + 2 * byte, pairs + 2 * (value >> (56 - 8 * byte) & 0xff), 2);
	return to + 16 - zeros;
}

char *
put_padded(char *to, uint64_t value, unsigned digits)
{
	if (digits <= 4)
		return put_last(to, (digits_of_halves(value) << 32) + ASCII_ZEROS, digits);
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
	/*
	 * This is exact wherever a tie is possible: a double of 2^-11 or more has no bit below
	 * 2^-63.
	 */
	const uint64_t fraction = (uint64_t)(int64_t)((value - (double)whole) * 0x1p63) << 1;
	const struct wide scaled = wide_multiply(fraction, 1000);
	const uint64_t rest = scaled.low, half = UINT64_C(1) << 63;
	uint64_t thousandths = scaled.high;

	thousandths += rest > half - (thousandths & 1); /* ties go to the even digit */
	if (thousandths == 1000) {
		thousandths = 0;
		whole++;
	}
	to = put_unsigned(to, whole);
	*to++ = '.';
	return put_padded(to, thousandths, 3);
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
