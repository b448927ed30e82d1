#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lib/read/linux/task_state.h"

static enum prev_state
general_state(struct state_evidence evidence, uint64_t state)
{
	struct state_layout layout;

	state_layout_init(&layout, evidence);
	return prev_state_general((int32_t)prev_state_from_number(&layout, state));
}

static void
letters(void **unused G_GNUC_UNUSED)
{
	static const struct {
		const char *letters;
		enum prev_state prev_state;
	} cases[] = {
		{ "R", PREV_PREEMPTED },    { "R+", PREV_PREEMPTED }, { "S", PREV_SLEEPING },
		{ "I", PREV_SLEEPING },	    { "P", PREV_SLEEPING },   { "W", PREV_SLEEPING },
		{ "D|N", PREV_SLEEPING },   { "D", PREV_BLOCKED },    { "D|K", PREV_BLOCKED },
		{ "D|W", PREV_BLOCKED },    { "T", PREV_STOPPED },    { "t|K", PREV_STOPPED },
		{ "x", PREV_DEAD },	    { "X", PREV_DEAD },	      { "Z", PREV_DEAD },
		{ "S|D", PREV_STOPPED },    { "S|T", PREV_DEAD },     { "D|T", PREV_DEAD },
		{ "S|D|T", PREV_SLEEPING }, { "K", PREV_VOLUNTARY },  { "?", PREV_VOLUNTARY },
		{ "", PREV_VOLUNTARY },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(prev_state_general((int32_t)prev_state_from_letters(
					 cases[i].letters, strlen(cases[i].letters))),
				 cases[i].prev_state);
}

static void
kernel_versions(void **unused G_GNUC_UNUSED)
{
	static const struct {
		const char *kernel;
		uint64_t state;
		enum prev_state prev_state;
	} cases[] = {
		{ "3.2.0", 0x200, PREV_PREEMPTED },   { "3.10.0-957.el7", 0x200, PREV_SLEEPING },
		{ "4.1.52", 0x400, PREV_PREEMPTED },  { "4.4.0", 0x402, PREV_SLEEPING },
		{ "4.4.0", 0x800, PREV_PREEMPTED },   { "4.9.0", 0x1000, PREV_PREEMPTED },
		{ "4.13.16", 64, PREV_DEAD },	      { "4.14.0", 64, PREV_SLEEPING },
		{ "4.14.0", 0x1000, PREV_PREEMPTED }, { "10.0", 0x100, PREV_PREEMPTED },
		{ "unknown", 64, PREV_VOLUNTARY },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(general_state((struct state_evidence){ .kernel = cases[i].kernel },
					       cases[i].state),
				 cases[i].prev_state);
}

static void
values_seen(void **unused G_GNUC_UNUSED)
{
	const struct state_evidence old = { .seen = state_clue(0x100) | state_clue(0x1000) };
	const struct state_evidence recent = { .seen = state_clue(1) | state_clue(0x100) };
	const struct state_evidence none = { .seen = state_clue(1) | state_clue(0x402) };

	assert_int_equal(general_state(old, 64), PREV_DEAD);
	assert_int_equal(general_state(old, 128), PREV_VOLUNTARY);
	assert_int_equal(general_state(old, 0x100), PREV_SLEEPING);
	assert_int_equal(general_state(recent, 64), PREV_SLEEPING);
	assert_int_equal(general_state(recent, 128), PREV_SLEEPING);
	assert_int_equal(general_state(recent, 0x100), PREV_PREEMPTED);
	assert_int_equal(general_state(none, 64), PREV_VOLUNTARY);
	assert_int_equal(general_state(none, 128), PREV_VOLUNTARY);
	assert_int_equal(general_state(none, 130), PREV_BLOCKED);
	assert_int_equal(general_state(none, UINT64_MAX), PREV_VOLUNTARY);
}

static void
best_evidence_wins(void **unused G_GNUC_UNUSED)
{
	struct state_evidence evidence = { "{ 1, \"S\"} , { 0x40, \"T\" }", "3.10.0", 0x100 };

	assert_int_equal(general_state(evidence, 64), PREV_STOPPED);
	evidence.print_format = "\"prev_state=%ld\"";
	assert_int_equal(general_state(evidence, 64), PREV_DEAD);
	evidence.kernel = NULL;
	assert_int_equal(general_state(evidence, 64), PREV_SLEEPING);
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
