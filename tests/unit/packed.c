/* Packed numbers come back as they went in. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "lib/base/packed.h"

/* A block of each width from 0 to 64 bits, against the top of the range, and then a part of one. */
static void
every_width_comes_back(void **state G_GNUC_UNUSED)
{
	const size_t count = 65 * PACKED_BLOCK + 7;
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autofree uint64_t *numbers = g_new(uint64_t, count);
	struct packed packed = { 0 };

	for (size_t i = 0; i < count; i++) {
		const size_t bits = i / PACKED_BLOCK % 65;
		const uint64_t any = (uint64_t)g_rand_int(rand) << 32 | g_rand_int(rand);

		numbers[i] = UINT64_MAX - (bits ? any >> (64 - bits) : 0);
		packed_add(&packed, numbers[i]);
		assert_int_equal(packed_get(&packed, i), numbers[i]);
	}
	for (size_t i = 0; i < count; i++)
		assert_int_equal(packed_get(&packed, i), numbers[i]);
	for (unsigned bits = 0; bits <= 64; bits++)
		assert_int_equal(packed.blocks[bits].bits, bits);
	packed_clear(&packed);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_width_comes_back) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
