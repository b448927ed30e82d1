#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lib/read/linux/task_state.h"

static enum leave_reason
leave_of(struct state_evidence evidence, uint64_t state)
{
	struct state_layout layout;

	state_layout_init(&layout, evidence);
	return leave_in_general((int32_t)state_leave(&layout, state));
}

static void
letters(void **unused G_GNUC_UNUSED)
{
	static const struct {
		const char *letters;
		enum leave_reason leave;
	} cases[] = {
		{ "R", LEAVE_PREEMPTED }, { "R+", LEAVE_PREEMPTED }, { "S", LEAVE_SLEEP },
		{ "I", LEAVE_SLEEP },	  { "P", LEAVE_SLEEP },	     { "W", LEAVE_SLEEP },
		{ "D|N", LEAVE_SLEEP },	  { "D", LEAVE_BLOCK },	     { "D|K", LEAVE_BLOCK },
		{ "D|W", LEAVE_BLOCK },	  { "T", LEAVE_STOP },	     { "t|K", LEAVE_STOP },
		{ "x", LEAVE_DEAD },	  { "X", LEAVE_DEAD },	     { "Z", LEAVE_DEAD },
		{ "S|D", LEAVE_STOP },	  { "S|T", LEAVE_DEAD },     { "D|T", LEAVE_DEAD },
		{ "S|D|T", LEAVE_SLEEP }, { "K", LEAVE_VOLUNTARY },  { "?", LEAVE_VOLUNTARY },
		{ "", LEAVE_VOLUNTARY },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(leave_in_general((int32_t)state_letters_leave(
					 cases[i].letters, strlen(cases[i].letters))),
				 cases[i].leave);
}

static void
kernel_versions(void **unused G_GNUC_UNUSED)
{
	static const struct {
		const char *kernel;
		uint64_t state;
		enum leave_reason leave;
	} cases[] = {
		{ "3.2.0", 0x200, LEAVE_PREEMPTED },   { "3.10.0-957.el7", 0x200, LEAVE_SLEEP },
		{ "4.1.52", 0x400, LEAVE_PREEMPTED },  { "4.4.0", 0x402, LEAVE_SLEEP },
		{ "4.4.0", 0x800, LEAVE_PREEMPTED },   { "4.9.0", 0x1000, LEAVE_PREEMPTED },
		{ "4.13.16", 64, LEAVE_DEAD },	       { "4.14.0", 64, LEAVE_SLEEP },
		{ "4.14.0", 0x1000, LEAVE_PREEMPTED }, { "10.0", 0x100, LEAVE_PREEMPTED },
		{ "unknown", 64, LEAVE_VOLUNTARY },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(leave_of((struct state_evidence){ .kernel = cases[i].kernel },
					  cases[i].state),
				 cases[i].leave);
}

static void
values_seen(void **unused G_GNUC_UNUSED)
{
	const struct state_evidence old = { .seen = state_clue(0x100) | state_clue(0x1000) };
	const struct state_evidence recent = { .seen = state_clue(1) | state_clue(0x100) };
	const struct state_evidence none = { .seen = state_clue(1) | state_clue(0x402) };

	assert_int_equal(leave_of(old, 64), LEAVE_DEAD);
	assert_int_equal(leave_of(old, 128), LEAVE_VOLUNTARY);
	assert_int_equal(leave_of(old, 0x100), LEAVE_SLEEP);
	assert_int_equal(leave_of(recent, 64), LEAVE_SLEEP);
	assert_int_equal(leave_of(recent, 128), LEAVE_SLEEP);
	assert_int_equal(leave_of(recent, 0x100), LEAVE_PREEMPTED);
	assert_int_equal(leave_of(none, 64), LEAVE_VOLUNTARY);
	assert_int_equal(leave_of(none, 128), LEAVE_VOLUNTARY);
	assert_int_equal(leave_of(none, 130), LEAVE_BLOCK);
	assert_int_equal(leave_of(none, UINT64_MAX), LEAVE_VOLUNTARY);
}

static void
best_evidence_wins(void **unused G_GNUC_UNUSED)
{
	struct state_evidence evidence = { "{ 1, \"S\"} , { 0x40, \"T\" }", "3.10.0", 0x100 };

	assert_int_equal(leave_of(evidence, 64), LEAVE_STOP);
	evidence.print_format = "\"prev_state=%ld\"";
	assert_int_equal(leave_of(evidence, 64), LEAVE_DEAD);
	evidence.kernel = NULL;
	assert_int_equal(leave_of(evidence, 64), LEAVE_SLEEP);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(letters),
		cmocka_unit_test(kernel_versions),
		cmocka_unit_test(values_seen),
		cmocka_unit_test(best_evidence_wins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
