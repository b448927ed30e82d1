/* No test machine has a hybrid CPU, so its PMUs are files in a folder, as sysfs lays them out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "lib/record/scale.h"

static void
only_the_pmus_of_cores_are_found(void **state G_GNUC_UNUSED)
{
	static const char *const files[][3] = {
		{ "cpu_core", "type", "4\n" },	    { "cpu_core", "cpus", "0-15\n" },
		{ "cpu_atom", "type", "10\n" },	    { "cpu_atom", "cpus", "16-23\n" },
		{ "cpu_lowpower", "type", "11\n" }, { "cpu_lowpower", "cpus", "\n" },
		{ "uncore_imc", "type", "12\n" },   { "uncore_imc", "cpumask", "0\n" },
		{ "software", "type", "1\n" },
	};
	g_autofree char *root = g_dir_make_tmp(NULL, NULL);
	g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
	uint32_t types[MAX_CORE_PMUS];

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		char *folder = g_build_filename(root, files[i][0], NULL);
		char *path = g_build_filename(folder, files[i][1], NULL);

		g_mkdir(folder, 0700);
		assert_true(g_file_set_contents(path, files[i][2], -1, NULL));
		g_ptr_array_add(made, folder);
		g_ptr_array_add(made, path);
	}

	const size_t count = machine_core_pmus(root, types);

	for (guint i = made->len; i--;)
		g_remove(made->pdata[i]);
	g_remove(root);
	assert_int_equal(count, 2);
	assert_int_equal(MIN(types[0], types[1]), 4);
	assert_int_equal(MAX(types[0], types[1]), 10);
}

/* A thread ran for 100 ns: 70 on one kind of core and 30 on the other. */
static void
the_kinds_of_core_add_up_to_an_exact_count(void **state G_GNUC_UNUSED)
{
	struct counter_reading sum = { 0 };

	counter_reading_add(&sum, (struct counter_reading){ 700, 100, 70 });
	assert_true(scale_growth((struct counter_reading){ 0 }, sum, 1, true).scaled);
	counter_reading_add(&sum, (struct counter_reading){ 60, 100, 30 });

	const struct amount amount = scale_growth((struct counter_reading){ 0 }, sum, 1, true);

	assert_int_equal(amount.value, 760);
	assert_false(amount.scaled);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_pmus_of_cores_are_found),
		cmocka_unit_test(the_kinds_of_core_add_up_to_an_exact_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
