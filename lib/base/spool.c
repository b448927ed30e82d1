#include "lib/base/spool.h"

#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/merge.h"

#define CHUNK_ITEMS (128 * 1024)
#define ALL_WINDOWS_ITEMS (256 * 1024)

/* Sorted items in the file. Places count items. */
struct run {
	uint64_t begin, end, fetched;
	struct timed *window;
	size_t at, held;
};

struct spool {
	int fd; /* -1 until the first chunk is full */
	uint64_t written;
	ticks last_written;
	struct timed *chunk;
	size_t count, at;
	bool chunk_sorted;
	GArray *runs;
	size_t window_items;
	struct merge merge;
	GError *fault;
};

struct spool *
spool_new(void)
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->fd = -1;
	spool->chunk = g_new(struct timed, CHUNK_ITEMS);
	spool->chunk_sorted = true;
	spool->runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	return spool;
}

static struct run *
run_at(const struct spool *spool, size_t index)
{
	return &g_array_index(spool->runs, struct run, index);
}

void
spool_free(struct spool *spool)
{
	for (size_t i = 0; i < spool->runs->len; i++)
		g_free(run_at(spool, i)->window);
	g_array_unref(spool->runs);
	merge_clear(&spool->merge);
	g_clear_error(&spool->fault);
	if (spool->fd >= 0)
		close(spool->fd);
	g_free(spool->chunk);
	g_free(spool);
}

static void
sort_chunk(struct spool *spool)
{
	if (!spool->chunk_sorted)
		radix_sort(spool->chunk, spool->count);
	spool->chunk_sorted = true;
}

static void
write_chunk(struct spool *spool)
{
	const size_t count = spool->count;

	sort_chunk(spool);
	spool->count = 0;
	if (!spool->fault && spool->fd < 0)
		spool->fd = scratch_open(&spool->fault);
	if (spool->fault ||
	    !scratch_write(spool->fd, spool->chunk, count * sizeof(struct timed), &spool->fault))
		return;
	if (!spool->runs->len || spool->chunk[0].time < spool->last_written)
		g_array_append_vals(spool->runs, &(struct run){ .begin = spool->written }, 1);
	spool->written += count;
	spool->last_written = spool->chunk[count - 1].time;
	run_at(spool, spool->runs->len - 1)->end = spool->written;
}

void
spool_add(struct spool *spool, struct timed item)
{
	if (G_UNLIKELY(spool->count == CHUNK_ITEMS))
		write_chunk(spool);
	if (spool->count && item.time < spool->chunk[spool->count - 1].time)
		spool->chunk_sorted = false;
	spool->chunk[spool->count++] = item;
}

void
spool_seal(struct spool *spool)
{
	sort_chunk(spool);
	if (!spool->runs->len)
		return;
	write_chunk(spool);
	spool->window_items = CLAMP(ALL_WINDOWS_ITEMS / spool->runs->len, 256, 4096);
	for (size_t i = 0; i < spool->runs->len; i++)
		run_at(spool, i)->window = g_new(struct timed, spool->window_items);
	merge_init(&spool->merge, spool->runs->len);
}

static bool
fetch(struct spool *spool, struct run *run)
{
	const uint64_t from = run->fetched;

	run->at = 0;
	run->held = MIN(spool->window_items, run->end - from);
	run->fetched += run->held;
	return run->held && !spool->fault &&
	       scratch_read(spool->fd, from * sizeof(struct timed), run->window,
			    run->held * sizeof(struct timed), &spool->fault);
}

static inline void
line_up(struct spool *spool, size_t index)
{
	struct run *run = run_at(spool, index);
	const bool any = G_LIKELY(run->at < run->held) || fetch(spool, run);

	merge_set(&spool->merge, index, any ? run->window[run->at].time : MERGE_DONE);
}

void
spool_rewind(struct spool *spool)
{
	spool->at = 0;
	for (size_t i = 0; i < spool->runs->len; i++) {
		struct run *run = run_at(spool, i);

		run->fetched = run->begin;
		run->at = run->held = 0;
		line_up(spool, i);
	}
}

bool
spool_next(struct spool *spool, struct timed *item)
{
	if (spool->at < spool->count) { /* it all fitted in one chunk */
		*item = spool->chunk[spool->at++];
		return true;
	}
	if (!spool->runs->len || merge_time(&spool->merge) == MERGE_DONE)
		return false;

	const size_t index = merge_source(&spool->merge);
	struct run *run = run_at(spool, index);

	*item = run->window[run->at++];
	line_up(spool, index);
	return true;
}

const GError *
spool_fault(const struct spool *spool)
{
	return spool->fault;
}
