/* Numbers of 128 bits, for which a compiler for a 32-bit machine has no type. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A signed one is in two's complement. */
struct wide {
	uint64_t high, low;
};

/* Widens a number, which is an int64_t if `is_signed`. */
static inline struct wide
wide_of(uint64_t bits, bool is_signed)
{
	return (struct wide){ is_signed && bits > INT64_MAX ? UINT64_MAX : 0, bits };
}

/* Tells whether a signed number is below 0. */
static inline bool
wide_is_negative(struct wide number)
{
	return number.high > INT64_MAX;
}

/* Returns the sum. */
static inline struct wide
wide_add(struct wide a, struct wide b)
{
	return (struct wide){ a.high + b.high + (a.low + b.low < a.low), a.low + b.low };
}

/* Returns a signed number, negated if `negates`. */
static inline struct wide
wide_negate_if(struct wide number, bool negates)
{
	return negates ? (struct wide){ ~number.high + !number.low, -number.low } : number;
}

/* Tells whether one signed number is less than another. */
static inline bool
wide_is_less(struct wide a, struct wide b)
{
	return a.high != b.high ? (int64_t)a.high < (int64_t)b.high : a.low < b.low;
}

/* Returns the whole product. */
static inline struct wide
wide_multiply(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	return (struct wide){ (uint64_t)((__uint128_t)a * b >> 64), a * b };
#else
	const uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
	const uint64_t first = a_high * b_low + (a_low * b_low >> 32);
	const uint64_t second = a_low * b_high + (uint32_t)first;

	return (struct wide){ a_high * b_high + (first >> 32) + (second >> 32), a * b };
#endif
}

/* Returns the 64 bits from bit `shift` up, which is below 128. */
static inline uint64_t
wide_shift(struct wide number, unsigned shift)
{
#ifdef __SIZEOF_INT128__
	return (uint64_t)(((__uint128_t)number.high << 64 | number.low) >> shift);
#else
	return shift >= 64 ? number.high >> (shift - 64)
			   : number.low >> shift | number.high << 1 << (63 - shift);
#endif
}

/* Divides an unsigned number, and rounds down. */
static inline struct wide
wide_divide(struct wide number, uint64_t divisor)
{
	if (!number.high)
		return (struct wide){ 0, number.low / divisor };
#ifdef __SIZEOF_INT128__
	const __uint128_t quotient = ((__uint128_t)number.high << 64 | number.low) / divisor;

	return (struct wide){ (uint64_t)(quotient >> 64), (uint64_t)quotient };
#else
	struct wide quotient = { number.high / divisor, 0 };
	uint64_t rest = number.high % divisor;

	for (unsigned bit = 64; bit-- > 0;) {
		const bool carries = rest > INT64_MAX;

		rest = rest << 1 | (number.low >> bit & 1);
		if (carries || rest >= divisor) {
			rest -= divisor;
			quotient.low |= UINT64_C(1) << bit;
		}
	}
	return quotient;
#endif
}

/* Returns value * times / over, rounded down, where that fits. */
static inline uint64_t
multiply_divide(uint64_t value, uint64_t times, uint64_t over)
{
	return wide_divide(wide_multiply(value, times), over).low;
}
