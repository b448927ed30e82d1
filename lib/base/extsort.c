#include "lib/base/extsort.h"

#include <unistd.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/merge.h"
#include "lib/base/put.h"
#include "lib/base/radix.h"

#define CHUNK_RECORDS (128 * 1024)
#define CHUNK_BYTES (4 * 1024 * 1024)
#define ALL_WINDOWS_BYTES (4 * 1024 * 1024)

/* A run is a sorted part of the file. It is read through a window. */
struct run {
	uint64_t begin, end, fetched; /* offsets in the file */
	char *window;
	size_t at, held; /* offsets in the window */
};

struct extsort {
	size_t record_size;
	size_t (*size_of)(const void *record);
	char *chunk; /* NULL once reading has begun */
	size_t used, room;
	int fd; /* -1 until a chunk is written */
	uint64_t written, last_key;
	struct run *runs, *current;
	size_t run_count;
	struct merge merge;
	GError *fault;
};

struct extsort *
extsort_new(size_t record_size, size_t (*size_of)(const void *record))
{
	struct extsort *sort = g_new(struct extsort, 1);
	const size_t room = MIN(CHUNK_RECORDS * record_size, CHUNK_BYTES);

	*sort = (struct extsort){ record_size, size_of, g_malloc(room), .room = room, .fd = -1 };
	return sort;
}

void
extsort_free(struct extsort *sort)
{
	for (size_t i = 0; i < sort->run_count; i++)
		g_free(sort->runs[i].window);
	g_free(sort->runs);
	g_free(sort->chunk);
	merge_clear(&sort->merge);
	g_clear_error(&sort->fault);
	file_close(&sort->fd);
	g_free(sort);
}

static inline uint64_t
key_of(const char *record)
{
	uint64_t key;

	memcpy(&key, record, sizeof(key));
	return key;
}

static inline size_t
stored_size(const struct extsort *sort, const char *record)
{
	return sort->size_of ? padded_size(sort->size_of(record)) : sort->record_size;
}

/* Sorts the keys with their offsets, so that each record moves once. Returns the last key. */
static uint64_t
sort_by_offsets(struct extsort *sort)
{
	g_autofree struct timed *keys = g_new(struct timed, sort->used / sort->record_size);
	g_autofree char *from = sort->chunk;
	size_t count = 0;

	for (size_t at = 0; at < sort->used; at += stored_size(sort, from + at))
		keys[count++] = (struct timed){ key_of(from + at), at };
	radix_sort(keys, count);

	char *to = sort->chunk = g_malloc(sort->room);

	for (size_t i = 0; i < count; i++)
		to = put_bytes(to, from + keys[i].value, stored_size(sort, from + keys[i].value));
	return keys[count - 1].time;
}

/* Sorts the chunk, and returns its last key. */
static uint64_t
sort_chunk(struct extsort *sort)
{
	uint64_t last = 0;
	size_t at = 0;

	for (; at < sort->used && key_of(sort->chunk + at) >= last;
	     at += stored_size(sort, sort->chunk + at))
		last = key_of(sort->chunk + at);
	if (at == sort->used)
		return last;
	if (sort->size_of || sort->record_size != sizeof(struct timed))
		return sort_by_offsets(sort);
	radix_sort((void *)sort->chunk, sort->used / sizeof(struct timed));
	return key_of(sort->chunk + sort->used - sizeof(struct timed));
}

static void
add_run(struct extsort *sort, struct run run)
{
	sort->runs = g_renew(struct run, sort->runs, sort->run_count + 1);
	sort->runs[sort->run_count++] = run;
}

/* After a fault the chunk is dropped, so that memory stays bounded. */
static void
write_chunk(struct extsort *sort)
{
	const uint64_t last_key = sort_chunk(sort);
	const size_t size = sort->used;

	sort->used = 0;
	if (!sort->fault && sort->fd < 0)
		sort->fd = scratch_open(&sort->fault);
	if (!size || sort->fault || !scratch_write(sort->fd, sort->chunk, size, &sort->fault))
		return;
	if (!sort->run_count || key_of(sort->chunk) < sort->last_key)
		add_run(sort, (struct run){ .begin = sort->written });
	sort->runs[sort->run_count - 1].end = sort->written += size;
	sort->last_key = last_key;
}

void *
extsort_reserve(struct extsort *sort, size_t size)
{
	size = padded_size(size);
	if (G_UNLIKELY(size > sort->room - sort->used)) {
		write_chunk(sort);
		sort->room = MAX(sort->room, size);
		sort->chunk = g_realloc(sort->chunk, sort->room);
	}
	sort->used += size;
	return sort->chunk + sort->used - size;
}

/* Refills the window, and says whether it then holds `size` bytes. A run that fails is ended. */
static bool
fetch(struct extsort *sort, struct run *run, size_t size)
{
	if (run->fetched == run->end)
		return false;

	const uint64_t from = run->fetched - (run->held - run->at);
	const size_t usual = CLAMP(ALL_WINDOWS_BYTES / sort->run_count, 4096, 64 * 1024);

	run->at = 0;
	run->held = MIN(MAX(usual, size), run->end - from);
	run->fetched = from + run->held;
	run->window = g_realloc(run->window, run->held);
	if (sort->fault || !scratch_read(sort->fd, from, run->window, run->held, &sort->fault))
		run->held = 0;
	return run->held;
}

static inline bool
window_holds(struct extsort *sort, struct run *run, size_t size)
{
	return G_LIKELY(run->held - run->at >= size) || fetch(sort, run, size);
}

/* Enters the run's next record in the merge, and finds the run that now comes first. */
static inline void
update_merge(struct extsort *sort, struct run *run)
{
	const bool any = window_holds(sort, run, sort->record_size) &&
			 (!sort->size_of ||
			  window_holds(sort, run, stored_size(sort, run->window + run->at)));

	merge_set(&sort->merge, (size_t)(run - sort->runs),
		  any ? key_of(run->window + run->at) : MERGE_DONE);
	sort->current = &sort->runs[merge_source(&sort->merge)];
	if (G_LIKELY(merge_time(&sort->merge) != MERGE_DONE))
		return;

	/* The merge cannot tell the greatest key from the end of a run. */
	sort->current = NULL;
	for (size_t i = 0; i < sort->run_count && !sort->current; i++)
		if (sort->runs[i].at < sort->runs[i].held)
			sort->current = &sort->runs[i];
}

static void
end_input(struct extsort *sort)
{
	if (sort->run_count) {
		write_chunk(sort);
		g_clear_pointer(&sort->chunk, g_free);
	} else {
		sort_chunk(sort);
		add_run(sort, (struct run){ .window = g_steal_pointer(&sort->chunk) });
	}
	merge_init(&sort->merge, sort->run_count);
}

void
extsort_rewind(struct extsort *sort)
{
	if (sort->chunk)
		end_input(sort);
	for (struct run *run = sort->runs; run < sort->runs + sort->run_count; run++) {
		run->fetched = run->begin;
		run->at = 0;
		run->held = sort->used; /* 0, unless the only chunk is this window */
		update_merge(sort, run);
	}
}

const void *
extsort_peek(const struct extsort *sort)
{
	return sort->current ? sort->current->window + sort->current->at : NULL;
}

void
extsort_advance(struct extsort *sort)
{
	struct run *run = sort->current;

	run->at += stored_size(sort, run->window + run->at);
	update_merge(sort, run);
}

bool
extsort_check(const struct extsort *sort, GError **err)
{
	return !sort->fault || fail(err, "%s", sort->fault->message);
}
