/*
 * An external merge sort. Events gather in a chunk, which is sorted and written as a run, or as
 * more of the last run if it follows on; reading merges the runs. A record is the event, and then
 * its payload.
 */
#include "lib/trace/store.h"

#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/merge.h"
#include "lib/base/put.h"
#include "lib/base/radix.h"

#define CHUNK_BYTES (8 * 1024 * 1024)
#define WRITE_BYTES (256 * 1024)
#define ALL_WINDOWS_BYTES (16 * 1024 * 1024)

struct run {
	uint64_t begin, end; /* in the file */
	uint64_t fetched;    /* where the window ends */
	GString *window;
	size_t at; /* the next record in it */
};

struct store {
	int fd;
	uint64_t size;
	GString *chunk;
	GArray *keys; /* each record's time, and its offset in the chunk */
	bool chunk_sorted;
	ticks last_written;
	GArray *runs;
	struct merge merge;
	GError *fault;
};

struct store *
store_new(GError **err)
{
	const int fd = scratch_open(err);

	if (fd < 0)
		return NULL;

	struct store *store = g_new0(struct store, 1);

	store->fd = fd;
	store->chunk = g_string_new(NULL);
	store->keys = g_array_new(FALSE, FALSE, sizeof(struct timed));
	store->chunk_sorted = true;
	store->runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	return store;
}

static struct run *
run_at(const struct store *store, size_t index)
{
	return &g_array_index(store->runs, struct run, index);
}

static void
free_chunk(struct store *store)
{
	if (store->chunk)
		g_string_free(g_steal_pointer(&store->chunk), TRUE);
	g_clear_pointer(&store->keys, g_array_unref);
}

void
store_free(struct store *store)
{
	for (size_t i = 0; i < store->runs->len; i++)
		g_string_free(run_at(store, i)->window, TRUE);
	g_array_unref(store->runs);
	free_chunk(store);
	merge_clear(&store->merge);
	g_clear_error(&store->fault);
	close(store->fd);
	g_free(store);
}

static size_t
record_size(const char *record)
{
	uint32_t payload_size;

	memcpy(&payload_size, record + offsetof(struct event, payload_size), sizeof(payload_size));
	return sizeof(struct event) + payload_size;
}

static bool
write_sorted(struct store *store, struct timed *keys, size_t count, GError **err)
{
	if (store->chunk_sorted)
		return scratch_write(store->fd, store->chunk->str, store->chunk->len, err);

	g_autoptr(GString) out = g_string_new(NULL);

	radix_sort(keys, count);
	for (size_t i = 0; i < count; i++) {
		const char *record = store->chunk->str + keys[i].value;

		append_bytes(out, record, record_size(record));
		if (out->len < WRITE_BYTES && i + 1 < count)
			continue;
		if (!scratch_write(store->fd, out->str, out->len, err))
			return false;
		g_string_truncate(out, 0);
	}
	return true;
}

static bool
flush_chunk(struct store *store, GError **err)
{
	struct timed *keys = &g_array_index(store->keys, struct timed, 0);
	const size_t count = store->keys->len;

	if (!write_sorted(store, keys, count, err))
		return false;
	if (!store->runs->len || keys[0].time < store->last_written) {
		const struct run run = { .begin = store->size, .window = g_string_new(NULL) };

		g_array_append_val(store->runs, run);
	}
	store->size += store->chunk->len;
	run_at(store, store->runs->len - 1)->end = store->size;
	store->last_written = keys[count - 1].time;
	g_string_truncate(store->chunk, 0);
	g_array_set_size(store->keys, 0);
	store->chunk_sorted = true;
	return true;
}

bool
store_add(struct store *store, const struct batch *batch, GError **err)
{
	const size_t before = store->keys->len;

	g_array_set_size(store->keys, (unsigned)(before + batch->count));
	for (size_t i = 0; i < batch->count; i++) {
		struct timed *key = &g_array_index(store->keys, struct timed, before + i);
		struct event event = batch->events[i];

		if (!(batch->wants.payloads & KIND(event.kind)))
			event.payload_size = 0;
		*key = (struct timed){ MIN(event.time, MERGE_DONE - 1), store->chunk->len };
		store->chunk_sorted &= before + i == 0 || key[-1].time <= key->time;
		append_bytes(store->chunk, &event, sizeof(event));
		if (event.payload_size)
			append_bytes(store->chunk, event.payload, event.payload_size);
	}
	return store->chunk->len < CHUNK_BYTES || flush_chunk(store, err);
}

bool
store_seal(struct store *store, GError **err)
{
	if (store->keys->len && !flush_chunk(store, err))
		return false;
	free_chunk(store);
	merge_init(&store->merge, store->runs->len);
	return true;
}

/* Whether the window holds `size` more bytes, after fetching what it can. */
static bool
fetch(struct store *store, struct run *run, size_t size)
{
	if (run->window->len - run->at >= size)
		return true;

	const size_t usual = CLAMP(ALL_WINDOWS_BYTES / store->runs->len, 4096, BATCH_BYTES);
	const size_t more = MIN(MAX(usual, size), run->end - run->fetched);

	g_string_erase(run->window, 0, (gssize)run->at);
	run->at = 0;

	char *to = put_room(run->window, more);

	if (!more || !scratch_read(store->fd, run->fetched, to, more, &store->fault))
		return false;
	put_done(run->window, to + more);
	run->fetched += more;
	return true;
}

static void
line_up(struct store *store, size_t index)
{
	struct run *run = run_at(store, index);
	ticks time = MERGE_DONE;

	if (fetch(store, run, sizeof(struct event)) &&
	    fetch(store, run, record_size(run->window->str + run->at))) {
		memcpy(&time, run->window->str + run->at + offsetof(struct event, time),
		       sizeof(time));
		time = MIN(time, MERGE_DONE - 1);
	}
	merge_set(&store->merge, index, time);
}

void
store_rewind(struct store *store)
{
	for (size_t i = 0; i < store->runs->len; i++) {
		struct run *run = run_at(store, i);

		run->fetched = run->begin;
		run->at = 0;
		g_string_truncate(run->window, 0);
		line_up(store, i);
	}
}

bool
store_next(struct store *store, struct batch *batch)
{
	while (merge_time(&store->merge) != MERGE_DONE && !batch_is_full(batch)) {
		const size_t index = merge_source(&store->merge);
		struct run *run = run_at(store, index);
		const char *record = run->window->str + run->at;
		struct event *event = &batch->events[batch->count++];

		memcpy(event, record, sizeof(*event));
		run->at += sizeof(*event) + event->payload_size;
		batch_keep(batch, event, record + sizeof(*event), event->payload_size);
		line_up(store, index);
	}
	if (store->fault)
		batch_damage(batch, "%s", store->fault->message);
	return merge_time(&store->merge) != MERGE_DONE;
}
