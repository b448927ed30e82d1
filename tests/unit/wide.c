/* The arithmetic that 32-bit machines use, checked on any machine. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#undef __SIZEOF_INT128__
#include "lib/base/wide.h"

/* (2^64 - 1)^2 is 2^128 - 2^65 + 1, and 10^38 is 0x4b3b4ca85a86c47a098a224000000000. */
static void
products_are_whole(void **state G_GNUC_UNUSED)
{
	const struct wide largest = wide_multiply(UINT64_MAX, UINT64_MAX);
	const uint64_t ten_to_19 = UINT64_C(10000000000000000000);
	const struct wide power = wide_multiply(ten_to_19, ten_to_19);

	assert_true(largest.high == UINT64_MAX - 1 && largest.low == 1);
	assert_true(power.high == 0x4b3b4ca85a86c47a && power.low == 0x098a224000000000);
	assert_true(wide_shift(power, 0) == power.low);
	assert_true(wide_shift(power, 32) == 0x5a86c47a098a2240);
	assert_true(wide_shift(power, 120) == 0x4b);
}

static uint64_t
any_number(GRand *random)
{
	const uint64_t high = g_rand_int(random), bits = high << 32 | g_rand_int(random);
	const uint64_t number = g_rand_boolean(random) ? bits : bits >> high % 64;

	return MAX(number, 1);
}

static void
division_undoes_a_product_and_drops_the_rest(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (unsigned i = 0; i < 20000; i++) {
		const uint64_t a = any_number(random), b = any_number(random);
		const struct wide product = wide_multiply(a, b);
		const struct wide above = wide_divide(wide_add(product, wide_of(b - 1, false)), b);
		const struct wide below =
			wide_divide(wide_add(product, wide_of(UINT64_MAX, true)), b);

		assert_true(!above.high && above.low == a);
		assert_true(!below.high && below.low == a - 1);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(products_are_whole),
		cmocka_unit_test(division_undoes_a_product_and_drops_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
