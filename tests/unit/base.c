/* Numbers, text and times, against the C library and against values worked out by hand. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "lib/base/merge.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/base/ticks.h"

#define ROUNDS 100000

/* Of any length in bits, so that short numbers are tried as often as long ones. */
static uint64_t
random_number(GRand *rand)
{
	return ((uint64_t)g_rand_int(rand) << 32 | g_rand_int(rand)) >>
	       g_rand_int_range(rand, 0, 64);
}

static void
integers_print_as_printf_does(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	char got[5 * PUT_NUMBER_ROOM], wanted[sizeof(got)];

	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t value = i < 2 ? -(uint64_t)i : random_number(rand);
		const uint64_t small = value % NS_PER_SECOND;
		char *to = put_literal(put_unsigned(got, value), " ");

		to = put_literal(put_signed(to, (int64_t)value), " ");
		*put_padded(put_literal(put_hex(to, value), " "), small, 9) = '\0';
		snprintf(wanted, sizeof(wanted), "%" PRIu64 " %" PRId64 " %" PRIx64 " %09" PRIu64,
			 value, (int64_t)value, value, small);
		assert_string_equal(got, wanted);
	}
}

/* Cycles at 2.4 GHz, and sixteenths, fall on or beside a tie again and again. */
static void
thousandths_round_as_printf_does(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);
	char got[2 * PUT_NUMBER_ROOM], wanted[sizeof(got)];

	for (int i = 0; i < ROUNDS; i++) {
		const double value = (double)random_number(rand) / (i % 2 ? 2400.0 : 16.0);

		*put_thousandths(got, value) = '\0';
		snprintf(wanted, sizeof(wanted), "%.3f", value);
		assert_string_equal(got, wanted);
	}
}

static void
durations_have_three_figures(void **state G_GNUC_UNUSED)
{
	static const struct {
		ticks duration;
		uint64_t hz;
		const char *text;
	} cases[] = {
		{ 0, NS_PER_SECOND, "0 ns" },
		{ 999, NS_PER_SECOND, "999 ns" },
		{ 9995, NS_PER_SECOND, "10.0 µs" },
		{ 999499, NS_PER_SECOND, "999 µs" },
		{ 999500, NS_PER_SECOND, "1.00 ms" },
		{ 3600 * NS_PER_SECOND, NS_PER_SECOND, "3,600 s" },
		{ 3, 2000, "1.50 ms" },
		{ 1234567, 0, "1.23 Mcycles" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = duration_text(cases[i].duration, cases[i].hz);

		assert_string_equal(text, cases[i].text);
	}
}

static void
any_bytes_become_harmless_text(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(3);
	g_autofree char *known = text_safe("é\t\xc2\x9b\xff");

	assert_string_equal(known, "é\\x09\\xc2\\x9b\\xff");
	for (int i = 0; i < ROUNDS / 10; i++) {
		g_autoptr(GString) out = g_string_new(NULL);
		char bytes[8];

		for (size_t at = 0; at < sizeof(bytes); at++)
			bytes[at] = (char)g_rand_int(rand);
		append_safe(out, bytes, sizeof(bytes));
		append_json(out, bytes, sizeof(bytes));
		assert_true(g_utf8_validate_len(out->str, out->len, NULL));
		for (const char *at = out->str; *at; at = g_utf8_next_char(at))
			assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
	}
}

static void
merge_picks_the_earliest_and_then_the_lowest(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(4);
	ticks times[11];
	struct merge merge;

	merge_init(&merge, G_N_ELEMENTS(times));
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		merge_set(&merge, i, times[i] = 0);
	for (int round = 0; round < ROUNDS / 10; round++) {
		size_t earliest = 0;

		for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
			earliest = times[i] < times[earliest] ? i : earliest;
		assert_int_equal(merge_source(&merge), earliest);
		assert_int_equal(merge_time(&merge), times[earliest]);
		merge_set(&merge, earliest, times[earliest] += g_rand_int(rand) % 3);
	}
	merge_clear(&merge);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_print_as_printf_does),
		cmocka_unit_test(thousandths_round_as_printf_does),
		cmocka_unit_test(durations_have_three_figures),
		cmocka_unit_test(any_bytes_become_harmless_text),
		cmocka_unit_test(merge_picks_the_earliest_and_then_the_lowest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
