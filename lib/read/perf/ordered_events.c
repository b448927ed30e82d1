/*
 * perf empties one CPU's buffer after another, so its file is a series of sorted runs, and time
 * steps back between them by as much as a buffer holds: half a minute, in a large one.
 *
 *	file:  [cpu0 0..31 s][cpu1 0..31 s][cpu0 31..40 s][cpu1 31..40 s]
 *
 * A run is opened only when the merge reaches its first time, so the memory that is needed follows
 * the number of runs that overlap, which is about that of the CPUs.
 */
#include "lib/read/perf/ordered_events.h"

#include <stdlib.h>

#include "lib/base/cache.h"
#include "lib/read/perf/parse.h"

#define ALL_WINDOWS_BYTES (1024 * 1024)
#define MIN_WINDOW_BYTES (16 * 1024)
#define MAX_WINDOW_BYTES (64 * 1024)

static int
compare_starts(const void *left, const void *right)
{
	const struct record_run *a = *(const struct record_run *const *)left;
	const struct record_run *b = *(const struct record_run *const *)right;

	return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
				    : (a > b) - (a < b);
}

static size_t
most_overlapping(const struct record_run *const *by_start, size_t count)
{
	g_autofree ticks *ends = g_new(ticks, count + 1);
	size_t most = 1, ended = 0;

	for (size_t i = 0; i < count; i++)
		ends[i] = by_start[i]->last;
	qsort(ends, count, sizeof(*ends), ticks_compare);
	for (size_t i = 0; i < count; i++) {
		while (ends[ended] < by_start[i]->first)
			ended++;
		most = MAX(most, i + 1 - ended);
	}
	return most;
}

void
ordered_events_init_some(struct ordered_events *queue, const struct runs *runs, size_t first,
			 size_t count)
{
	*queue = (struct ordered_events){ .attrs = runs->attrs, .count = count };
	queue->waiting = g_new(const struct record_run *, count + 1);
	for (size_t i = 0; i < count; i++)
		queue->waiting[i] = &g_array_index(runs->list, struct record_run, first + i);
	qsort(queue->waiting, count, sizeof(const struct record_run *), compare_starts);
	queue->next_start = count ? queue->waiting[0]->first : MERGE_DONE;
	queue->max_open = most_overlapping(queue->waiting, count);
	queue->open = g_new0(struct open_run, queue->max_open);
	merge_init(&queue->merge, queue->max_open);
}

void
ordered_events_init(struct ordered_events *queue, const struct runs *runs)
{
	ordered_events_init_some(queue, runs, 0, runs->list->len);
}

void
ordered_events_clear(struct ordered_events *queue)
{
	for (size_t i = 0; i < queue->max_open; i++)
		window_clear(&queue->open[i].window);
	g_free(queue->open);
	g_free(queue->waiting);
	merge_clear(&queue->merge);
	*queue = (struct ordered_events){ 0 };
}

static ticks
give_up(struct ordered_events *queue, struct open_run *open)
{
	queue->unreadable = open->run->file;
	queue->unreadable_offset = open->offset;
	open->run = NULL;
	return MERGE_DONE;
}

/* Moves to the run's next wanted record, and returns its time. */
__attribute__((always_inline)) static inline ticks
advance(struct ordered_events *queue, struct open_run *open)
{
	while ((open->offset = open->next_offset) < open->run->end) {
		const uint8_t *bytes = window_at(&open->window, open->offset, RECORD_HEADER_SIZE);

		if (G_UNLIKELY(!bytes))
			return give_up(queue, open);

		const struct record_header header =
			record_header_at(bytes, queue->attrs->big_endian);

		if (G_UNLIKELY(header.size < RECORD_HEADER_SIZE))
			return give_up(queue, open);
		open->next_offset += header.size;
		if (!record_is_wanted(header.type))
			continue;
		bytes = window_at(&open->window, open->offset, header.size);
		if (G_UNLIKELY(!bytes || record_parse(&open->record, queue->attrs, bytes, header) ||
			       open->record.time > open->run->last))
			return give_up(queue, open);
		cache_prefetch(bytes + header.size, 3 * CACHE_LINE);
		return open->record.time;
	}
	open->run = NULL;
	return MERGE_DONE;
}

static void
swap_open(struct open_run *a, struct open_run *b)
{
	const struct open_run held = *a;

	*a = *b;
	*b = held;
}

/* Moves the runs that have ended to the back, where their windows can be reused. */
static void
drop_ended(struct ordered_events *queue)
{
	size_t kept = 0;

	for (size_t i = 0; i < queue->open_count; i++)
		if (queue->open[i].run && kept++ != i)
			swap_open(&queue->open[kept - 1], &queue->open[i]);
	queue->open_count = kept;
}

G_GNUC_NO_INLINE static void
open_next_run(struct ordered_events *queue)
{
	const struct record_run *run = queue->waiting[queue->started++];
	const size_t open_before = queue->open_count;

	queue->next_start =
		queue->started < queue->count ? queue->waiting[queue->started]->first : MERGE_DONE;
	drop_ended(queue);
	g_assert(queue->open_count < queue->max_open);

	struct open_run *open = &queue->open[queue->open_count++];

	open->run = run;
	open->next_offset = run->begin;
	window_open(&open->window, run->file, run->end,
		    CLAMP(ALL_WINDOWS_BYTES / queue->max_open, MIN_WINDOW_BYTES, MAX_WINDOW_BYTES));
	advance(queue, open);
	open->record.time = run->first;
	for (; open > queue->open && open->run && open[-1].run > open->run; open--)
		swap_open(open - 1, open);
	for (size_t i = 0; i < MAX(open_before, queue->open_count); i++)
		merge_set(&queue->merge, i,
			  queue->open[i].run ? queue->open[i].record.time : MERGE_DONE);
}

const struct open_run *
ordered_events_next(struct ordered_events *queue)
{
	struct merge *merge = &queue->merge;

	if (G_LIKELY(queue->current))
		merge_set(merge, merge_source(merge), advance(queue, queue->current));
	while (G_UNLIKELY(queue->next_start <= merge_time(merge)) && queue->started < queue->count)
		open_next_run(queue);
	queue->current = merge_time(merge) == MERGE_DONE ? NULL : &queue->open[merge_source(merge)];
	return queue->current;
}
