/* What analyses give beside their tables, from small traces whose answers are worked out here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "lib/analysis/cpus/parallelism.h"
#include "lib/analysis/offcpu/locks.h"
#include "lib/analysis/sections/sections.h"

#define MS UINT64_C(1000000)
#define START (1000 * MS)

struct fixture {
	GString *text;
	struct filter filter;
	struct query *query;
	struct analysis_run *run;
};

static int
set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);

	fixture->text = g_string_new(NULL);
	return 0;
}

static int
tear_down(void **state)
{
	struct fixture *fixture = *state;

	g_clear_pointer(&fixture->run, analysis_free);
	g_clear_pointer(&fixture->query, query_close);
	g_string_free(fixture->text, TRUE);
	g_free(fixture);
	return 0;
}

static void
add_event(struct fixture *fixture, int ms, int cpu, int task, const char *body)
{
	g_string_append_printf(fixture->text, "t-%d [%03d] 1.%03d000: %s\n", task, cpu, ms, body);
}

static void
add_switch(struct fixture *fixture, int ms, int cpu, int prev, char state, int next)
{
	g_autofree char *body =
		g_strdup_printf("sched_switch: prev_comm=t prev_pid=%d prev_prio=120 prev_state=%c "
				"==> next_comm=t next_pid=%d next_prio=120",
				prev, state, next);

	add_event(fixture, ms, cpu, prev, body);
}

static void
begin(struct fixture *fixture, const struct analysis *analysis, struct analysis_options options)
{
	g_autofree char *path = NULL;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	assert_true(g_file_set_contents(path, fixture->text->str, -1, NULL));
	fixture->query = query_open(path, &fixture->filter, analysis->observer.payloads, NULL);
	g_unlink(path);
	assert_non_null(fixture->query);
	options.by = BY_SYSTEM;
	fixture->run = analysis_begin(analysis, fixture->query, &options, NULL);
	assert_non_null(fixture->run);
}

static void
finish(struct fixture *fixture)
{
	assert_true(query_run(fixture->query, &fixture->run->observer, 1, NULL));

	g_autoptr(Table) table = analysis_finish(fixture->run, NULL);

	assert_non_null(table);
}

static void
assert_range(struct range range, unsigned begin_ms, unsigned end_ms)
{
	assert_int_equal(range.begin, START + begin_ms * MS);
	assert_int_equal(range.end, START + end_ms * MS);
}

/*
 * Thread 1 is alone from 100 to 500 ms but for 10, and again, too late to count, from 800 to 810.
 */
static void
a_serial_stretch_outlasts_an_interruption(void **state)
{
	struct fixture *fixture = *state;
	static const int busy[][2] = { { 0, 100 }, { 300, 310 }, { 500, 800 }, { 810, 900 } };

	add_switch(fixture, 0, 0, 0, 'R', 1);
	for (size_t i = 0; i < G_N_ELEMENTS(busy); i++) {
		add_switch(fixture, busy[i][0], 1, 0, 'R', 2);
		add_switch(fixture, busy[i][1], 1, 2, 'S', 0);
	}
	add_switch(fixture, 900, 0, 1, 'S', 0);
	begin(fixture, &parallelism_analysis, (struct analysis_options){ 0 });
	finish(fixture);

	const struct serial_stretches *serial = parallelism_serial_stretches(fixture->run);

	assert_int_equal(serial->count, 2);
	assert_range(serial->longest[0].range, 100, 500);
	assert_int_equal(serial->longest[0].thread->id, 1);
	assert_int_equal(serial->longest[0].alone, 390 * MS);
	assert_int_equal(serial->longest[0].before.known, 100 * MS);
	assert_float_equal(serial->longest[0].before.mean_running, 2, 0.001F);
	assert_float_equal(serial->longest[0].after.mean_running, 790.0F / 400, 0.001F);
	assert_range(serial->longest[1].range, 800, 810);
}

/* Thread 1 sleeps for 50 ms in a semaphore, and is blocked for 20 in a mutex that thread 2 has. */
static void
add_two_sleeps(struct fixture *fixture)
{
	static const char wakeup[] = "sched_wakeup: comm=t pid=1 prio=120 target_cpu=000";

	add_switch(fixture, 0, 0, 0, 'R', 1);
	add_event(fixture, 5, 0, 1, "sys_enter: NR 202 (2000, 0, 0, 0, 0, 0)");
	add_switch(fixture, 10, 0, 1, 'S', 2);
	add_event(fixture, 60, 0, 2, wakeup);
	add_switch(fixture, 61, 0, 2, 'R', 1);
	add_event(fixture, 62, 0, 1, "sys_exit: NR 202 = 0");
	add_event(fixture, 69, 0, 1, "contention_begin: 0x1000 (flags=MUTEX)");
	add_switch(fixture, 70, 0, 1, 'D', 2);
	add_event(fixture, 90, 0, 2, wakeup);
	add_switch(fixture, 91, 0, 2, 'R', 1);
	add_event(fixture, 92, 0, 1, "contention_end: 0x1000 (ret=0)");
}

static void
only_locks_are_contended(void **state)
{
	struct fixture *fixture = *state;

	add_two_sleeps(fixture);
	begin(fixture, &locks_analysis, (struct analysis_options){ .machine = "x86_64" });
	finish(fixture);

	g_autoptr(GPtrArray) locks = locks_contended(fixture->run);

	assert_int_equal(locks->len, 1);

	const struct lock_usage *lock = locks->pdata[0];

	assert_int_equal(lock->id.address, 0x1000);
	assert_string_equal(lock->kind, "mutex");
	assert_int_equal(lock->count, 1);
	assert_int_equal(lock->total, 23 * MS);
	assert_range(lock->longest, 69, 92);
	assert_int_equal(lock->waiters.threads[0]->id, 1);
	assert_int_equal(lock->releasers.threads[0]->id, 2);
}

/* Job N starts at 100 N ms. The second longest of jobs 1 to 6 is job 2, as job 7 is left out. */
static void
a_section_is_chosen_by_name_and_rank(void **state)
{
	struct fixture *fixture = *state;
	static const int lengths[] = { 10, 50, 20, 60, 5, 30, 90 };

	for (int job = 1; job <= 7; job++) {
		g_autofree char *marker = g_strdup_printf("tracing_mark_write: B|3|job %d", job);

		add_event(fixture, 100 * job, 0, 3, marker);
		add_event(fixture, 100 * job + lengths[job - 1], 0, 3, "tracing_mark_write: E|3");
	}
	begin(fixture, &sections_analysis,
	      (struct analysis_options){ .sections = { .name = "job [1-6]", .rank = 2 } });
	finish(fixture);

	const struct found_section *chosen = sections_chosen(fixture->run, NULL);
	g_autoptr(GPtrArray) groups = sections_groups(fixture->run);

	assert_string_equal(chosen->name, "job 2");
	assert_range(chosen->range, 200, 250);
	assert_int_equal(chosen->thread->id, 3);
	assert_int_equal(groups->len, 1);
	assert_ptr_equal(groups->pdata[0], chosen->group);
	assert_int_equal(chosen->group->count, 7);
	assert_in_range(chosen->group->median, 30 * MS * 99 / 100, 30 * MS * 101 / 100);
	assert_string_equal(chosen->group->longest[0].name, "job 7");
	assert_string_equal(chosen->group->longest[2].name, "job 2");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_serial_stretch_outlasts_an_interruption, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(only_locks_are_contended, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_section_is_chosen_by_name_and_rank, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
