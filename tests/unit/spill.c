/* What goes to a scratch file only at sizes that no golden test reaches. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/analysis/aggregate/series.h"
#include "lib/query/event_sort.h"

#define EVENTS 400000
#define POINTS 1200000

/* Each event's number is its place in the input, and is its payload too. */
static void
fill_sort(struct extsort *sort, struct batch *batch)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int32_t number = 0; number < EVENTS;) {
		batch_reset(batch, (struct wants){ KINDS_ALL, KINDS_ALL });
		for (; number < EVENTS && !batch_is_full(batch); number++) {
			const ticks time = (ticks)g_rand_int_range(rand, 0, 50000) << 20;
			struct event *event = batch_add(batch, NULL, EVENT_OTHER, time, 0);

			event->number = number;
			batch_keep(batch, event, &number, sizeof(number));
		}
		event_sort_add(sort, batch);
	}
}

static void
event_sort_merges_many_runs_and_keeps_ties_in_order(void **state G_GNUC_UNUSED)
{
	struct extsort *sort = event_sort_new();
	struct batch *batch = batch_new();

	fill_sort(sort, batch);
	for (int scan = 0; scan < 2; scan++) {
		struct event last = { .number = -1 };
		size_t count = 0;

		extsort_rewind(sort);
		for (bool more = true; more; count += batch->count) {
			batch_reset(batch, (struct wants){ KINDS_ALL, KINDS_ALL });
			more = event_sort_next(sort, batch);
			for (size_t i = 0; i < batch->count; last = batch->events[i++]) {
				const struct event *event = &batch->events[i];

				assert_true(
					event->time > last.time ||
					(event->time == last.time && event->number > last.number));
				assert_memory_equal(event->payload, &event->number,
						    sizeof(event->number));
			}
		}
		assert_int_equal(count, EVENTS);
	}
	batch_free(batch);
	extsort_free(sort);
}

/* A lock's address may be any number, even the one by which a merge marks the end of a run. */
static void
extsort_keeps_the_greatest_keys_apart(void **state G_GNUC_UNUSED)
{
	g_autoptr(Extsort) sort = extsort_new(sizeof(uint64_t[2]), NULL);

	for (uint64_t i = 0; i < EVENTS; i++)
		extsort_add(sort, (uint64_t[]){ UINT64_MAX - i % 2, i }, sizeof(uint64_t[2]));
	extsort_rewind(sort);
	for (uint64_t i = 0; i < EVENTS; i++, extsort_advance(sort)) {
		const uint64_t *record = extsort_peek(sort);

		assert_int_equal(record[1], i < EVENTS / 2 ? 2 * i + 1 : 2 * i - EVENTS);
	}
	assert_null(extsort_peek(sort));
}

/* The values are 1000 * (-800,000 to 399,999), shuffled, so the middle two are known. */
static void
median_is_exact_beyond_memory(void **state G_GNUC_UNUSED)
{
	g_autoptr(Series) series = series_new();
	struct wide middles;

	for (int64_t i = 0; i < POINTS; i++)
		series_add(series, (ticks)i, (uint64_t)((i * 7919 % POINTS - 800000) * 1000));
	assert_true(series_middles(series, true, &middles, NULL));
	assert_true(middles.high == UINT64_MAX &&
		    (int64_t)middles.low == (-200001 - 200000) * 1000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(event_sort_merges_many_runs_and_keeps_ties_in_order),
		cmocka_unit_test(extsort_keeps_the_greatest_keys_apart),
		cmocka_unit_test(median_is_exact_beyond_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
