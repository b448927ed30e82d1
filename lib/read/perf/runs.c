/*
 * perf empties one CPU's buffer after another, so its file is a series of sorted runs, and time
 * steps back between them by as much as a buffer holds: half a minute, in a large one.
 *
 *	file:  [cpu0 0..31 s][cpu1 0..31 s][cpu0 31..40 s][cpu1 31..40 s]
 *
 * A run is opened only when the merge reaches its first time, so the memory that is needed follows
 * the number of runs that overlap, which is about that of the CPUs. Where there are too many runs
 * to list, or too many overlap, groups of them are first merged into a scratch file.
 */
#include "lib/read/perf/runs.h"

#include <stdlib.h>

#include "lib/read/perf/parse.h"

#define MAX_RUNS (1 << 17)
#define MAX_OPEN 512
#define ALL_WINDOWS_BYTES (1024 * 1024)
#define LEAST_WINDOW_BYTES (16 * 1024)
#define MOST_WINDOW_BYTES (64 * 1024)
#define WRITE_BYTES (256 * 1024)

static int
compare_starts(const void *left, const void *right)
{
	const struct run *a = *(const struct run *const *)left;
	const struct run *b = *(const struct run *const *)right;

	return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
				    : (a > b) - (a < b);
}

static int
compare_times(const void *left, const void *right)
{
	const ticks a = *(const ticks *)left, b = *(const ticks *)right;

	return (a > b) - (a < b);
}

static size_t
most_overlapping(const struct run *const *by_start, size_t count)
{
	g_autofree ticks *ends = g_new(ticks, count + 1);
	size_t most = 1, ended = 0;

	for (size_t i = 0; i < count; i++)
		ends[i] = by_start[i]->last;
	qsort(ends, count, sizeof(*ends), compare_times);
	for (size_t i = 0; i < count; i++) {
		while (ends[ended] < by_start[i]->first)
			ended++;
		most = MAX(most, i + 1 - ended);
	}
	return most;
}

static void
merger_init_some(struct merger *merger, const struct runs *runs, size_t first, size_t count)
{
	*merger = (struct merger){ .attrs = runs->attrs, .count = count };
	merger->waiting = g_new(const struct run *, count + 1);
	for (size_t i = 0; i < count; i++)
		merger->waiting[i] = &g_array_index(runs->list, struct run, first + i);
	qsort(merger->waiting, count, sizeof(const struct run *), compare_starts);
	merger->next_start = count ? merger->waiting[0]->first : MERGE_DONE;
	merger->most_open = most_overlapping(merger->waiting, count);
	merger->open = g_new0(struct open_run, merger->most_open);
	merge_init(&merger->merge, merger->most_open);
}

void
merger_init(struct merger *merger, const struct runs *runs)
{
	merger_init_some(merger, runs, 0, runs->list->len);
}

void
merger_clear(struct merger *merger)
{
	for (size_t i = 0; i < merger->most_open; i++)
		window_clear(&merger->open[i].window);
	g_free(merger->open);
	g_free(merger->waiting);
	merge_clear(&merger->merge);
	*merger = (struct merger){ 0 };
}

static ticks
give_up(struct merger *merger, struct open_run *open)
{
	merger->unreadable = open->run->volume;
	merger->unreadable_offset = open->offset;
	open->run = NULL;
	return MERGE_DONE;
}

/* Moves to the run's next wanted record, and gives its time. */
__attribute__((always_inline)) static inline ticks
advance(struct merger *merger, struct open_run *open)
{
	while ((open->offset = open->next_offset) < open->run->end) {
		const uint8_t *bytes = window_at(&open->window, open->offset, RECORD_HEADER_SIZE);

		if (G_UNLIKELY(!bytes))
			return give_up(merger, open);

		const struct record_header header =
			record_header_at(bytes, merger->attrs->big_endian);

		if (G_UNLIKELY(header.size < RECORD_HEADER_SIZE))
			return give_up(merger, open);
		open->next_offset += header.size;
		if (!record_is_wanted(header.type))
			continue;
		bytes = window_at(&open->window, open->offset, header.size);
		if (G_UNLIKELY(!bytes ||
			       record_parse(&open->record, merger->attrs, bytes, header) ||
			       open->record.time > open->run->last))
			return give_up(merger, open);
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

/* Their windows stay behind the others, to be used again. */
static void
drop_ended(struct merger *merger)
{
	size_t kept = 0;

	for (size_t i = 0; i < merger->open_count; i++)
		if (merger->open[i].run && kept++ != i)
			swap_open(&merger->open[kept - 1], &merger->open[i]);
	merger->open_count = kept;
}

static void
open_next_run(struct merger *merger)
{
	const struct run *run = merger->waiting[merger->started++];
	const size_t open_before = merger->open_count;

	merger->next_start = merger->started < merger->count
				     ? merger->waiting[merger->started]->first
				     : MERGE_DONE;
	drop_ended(merger);
	g_assert(merger->open_count < merger->most_open);

	struct open_run *open = &merger->open[merger->open_count++];

	open->run = run;
	open->next_offset = run->begin;
	window_aim(&open->window, run->volume, run->end,
		   CLAMP(ALL_WINDOWS_BYTES / merger->most_open, LEAST_WINDOW_BYTES,
			 MOST_WINDOW_BYTES));
	advance(merger, open);
	open->record.time = run->first;
	for (; open > merger->open && open->run && open[-1].run > open->run; open--)
		swap_open(open - 1, open);
	for (size_t i = 0; i < MAX(open_before, merger->open_count); i++)
		merge_set(&merger->merge, i,
			  merger->open[i].run ? merger->open[i].record.time : MERGE_DONE);
}

const struct open_run *
merger_next(struct merger *merger)
{
	struct merge *merge = &merger->merge;

	if (G_LIKELY(merger->current))
		merge_set(merge, merge_source(merge), advance(merger, merger->current));
	while (G_UNLIKELY(merger->next_start <= merge_time(merge)) &&
	       merger->started < merger->count)
		open_next_run(merger);
	merger->current =
		merge_time(merge) == MERGE_DONE ? NULL : &merger->open[merge_source(merge)];
	return merger->current;
}

void
runs_init(struct runs *runs, const struct attrs *attrs)
{
	*runs = (struct runs){ .attrs = attrs,
			       .list = g_array_new(FALSE, FALSE, sizeof(struct run)) };
}

void
runs_clear(struct runs *runs)
{
	g_clear_pointer(&runs->list, g_array_unref);
	g_clear_pointer(&runs->scratch, volume_free);
}

/* The copy has the time that the record was sorted by. */
static void
copy_record(GByteArray *out, const struct open_run *open, bool big_endian)
{
	const struct record *record = &open->record;
	const ticks time = big_endian ? GUINT64_TO_BE(record->time) : GUINT64_TO_LE(record->time);
	const size_t start = out->len;

	g_byte_array_append(out, record->bytes, (unsigned)(open->next_offset - open->offset));
	if (record->time_at)
		memcpy(out->data + start + record->time_at, &time, sizeof(time));
}

static bool
merge_group(struct runs *runs, size_t first, size_t count, struct run *merged, GError **err)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	struct merger merger;
	bool written = true;

	merger_init_some(&merger, runs, first, count);
	*merged = (struct run){ .volume = runs->scratch,
				.begin = runs->scratch->size,
				.first = merger.next_start,
				.last = merger.next_start };
	for (const struct open_run *open; written && (open = merger_next(&merger));) {
		copy_record(out, open, runs->attrs->big_endian);
		merged->last = MAX(merged->last, open->record.time);
		if (out->len >= WRITE_BYTES) {
			written = volume_append(runs->scratch, out->data, out->len, err);
			g_byte_array_set_size(out, 0);
		}
	}
	merger_clear(&merger);
	written = written && volume_append(runs->scratch, out->data, out->len, err);
	merged->end = runs->scratch->size;
	return written;
}

/* Replaces each group of the runs from `first` on by one. */
static bool
merge_groups(struct runs *runs, size_t first, GError **err)
{
	if (!runs->scratch && !(runs->scratch = volume_new_scratch("once sorted, ", err)))
		return false;
	runs->settled = first;
	for (; first < runs->list->len; first += MAX_OPEN) {
		struct run merged;

		if (!merge_group(runs, first, MIN(MAX_OPEN, runs->list->len - first), &merged, err))
			return false;
		g_array_index(runs->list, struct run, runs->settled++) = merged;
	}
	g_array_set_size(runs->list, (unsigned)runs->settled);
	return true;
}

bool
runs_add(struct runs *runs, struct run run, GError **err)
{
	g_array_append_val(runs->list, run);
	return runs->list->len < MAX_RUNS ||
	       merge_groups(runs, runs->settled < MAX_RUNS / 2 ? runs->settled : 0, err);
}

bool
runs_seal(struct runs *runs, GError **err)
{
	struct merger merger;

	merger_init(&merger, runs);

	const bool crowded = merger.most_open > MAX_OPEN;

	merger_clear(&merger);
	G_STATIC_ASSERT(MAX_RUNS / MAX_OPEN <= MAX_OPEN); /* so once is enough */
	return !crowded || merge_groups(runs, 0, err);
}
