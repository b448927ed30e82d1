#include "lib/record/flight/history.h"

#include <zstd.h>

#include "lib/base/cursor.h"
#include "lib/base/put.h"

#define MIB (1024 * 1024)
#define FULL_SEGMENT (4 * MIB)
/* Compressing costs as much as recording does, so it is only for a busy machine. */
#define MAX_PLAIN (12 * MIB)
#define MAX_BYTES (48 * MIB)
#define FASTEST_LEVEL 1

/* Each event is followed by its payload, which is padded to keep the next one aligned. */
struct segment {
	ticks begin;
	size_t snapshot_size, plain_size;
	GBytes *bytes; /* the last segment has `last_bytes` instead */
	bool is_compressed;
};

struct history {
	GQueue segments; /* the oldest first */
	size_t size;	 /* of their bytes */
	struct segment last;
	GString *last_bytes;
};

static void
segment_free(void *segment)
{
	g_bytes_unref(((struct segment *)segment)->bytes);
	g_free(segment);
}

struct history *
history_new(void)
{
	struct history *history = g_new0(struct history, 1);

	history->last_bytes = g_string_new(NULL);
	return history;
}

void
history_free(struct history *history)
{
	g_queue_clear_full(&history->segments, segment_free);
	g_string_free(history->last_bytes, TRUE);
	g_free(history);
}

static size_t
room_of(const struct event *event)
{
	return sizeof(*event) + padded_size(event->payload ? event_size(event) : 0);
}

void
history_add(void *self, const struct event *event)
{
	const struct history *history = self;
	const size_t room = room_of(event);
	char *to = put_room(history->last_bytes, room);

	memcpy(to, event, sizeof(*event));
	if (event->payload)
		memcpy(memset(to + sizeof(*event), 0, room - sizeof(*event)), event->payload,
		       event_size(event));
	put_done(history->last_bytes, to + room);
}

static GBytes *
compressed(const GString *plain)
{
	const size_t most = ZSTD_compressBound(plain->len);
	g_autofree void *room = g_malloc(most);
	const size_t size = ZSTD_compress(room, most, plain->str, plain->len, FASTEST_LEVEL);

	if (ZSTD_isError(size))
		g_error("cannot compress: %s", ZSTD_getErrorName(size));
	return g_bytes_new(room, size);
}

void
history_begin_snapshot(struct history *history, ticks time)
{
	struct segment *ended = g_memdup2(&history->last, sizeof(*ended));
	GString *plain = history->last_bytes;

	ended->plain_size = plain->len;
	ended->is_compressed = history->size + plain->len > MAX_PLAIN;
	ended->bytes =
		ended->is_compressed ? compressed(plain) : g_bytes_new(plain->str, plain->len);
	history->size += g_bytes_get_size(ended->bytes);
	g_queue_push_tail(&history->segments, ended);
	history->last = (struct segment){ .begin = time };
	g_string_truncate(plain, 0);
}

static ticks
begin_of(const struct history *history, guint place)
{
	const struct segment *segment = g_queue_peek_nth((GQueue *)&history->segments, place);

	return (segment ? segment : &history->last)->begin;
}

void
history_end_snapshot(struct history *history, ticks oldest)
{
	history->last.snapshot_size = history->last_bytes->len;
	while (history->segments.length &&
	       (begin_of(history, 1) <= oldest || history->size > MAX_BYTES)) {
		struct segment *first = g_queue_pop_head(&history->segments);

		history->size -= g_bytes_get_size(first->bytes);
		segment_free(first);
	}
}

bool
history_is_full(const struct history *history)
{
	/* With very many threads, most of the work would otherwise go into snapshots. */
	return history->last_bytes->len >= FULL_SEGMENT + 2 * history->last.snapshot_size;
}

ticks
history_begin(const struct history *history)
{
	return begin_of(history, 0);
}

static void
read_events(const char *at, const char *end, event_func *take, void *self)
{
	while (at < end) {
		struct event event;

		memcpy(&event, at, sizeof(event));
		event.payload = event.payload ? (const uint8_t *)at + sizeof(event) : NULL;
		take(self, &event);
		at += room_of(&event);
	}
}

void
history_read_last(const struct history *history, event_func *take, void *self)
{
	const GString *plain = history->last_bytes;

	read_events(plain->str, plain->str + plain->len, take, self);
}

static void
read_segment(const struct segment *segment, size_t skipped, event_func *take, void *self)
{
	size_t size;
	const char *bytes = g_bytes_get_data(segment->bytes, &size);
	g_autofree char *plain = segment->is_compressed ? g_malloc(segment->plain_size) : NULL;

	if (plain &&
	    ZSTD_decompress(plain, segment->plain_size, bytes, size) != segment->plain_size)
		g_error("cannot decompress what was just compressed");
	bytes = plain ? plain : bytes;
	if (bytes)
		read_events(bytes + skipped, bytes + segment->plain_size, take, self);
}

void
history_read_all(const struct history *history, event_func *take, void *self)
{
	const GString *plain = history->last_bytes;

	for (const GList *link = history->segments.head; link; link = link->next)
		read_segment(link->data,
			     link->prev ? ((const struct segment *)link->data)->snapshot_size : 0,
			     take, self);
	read_events(plain->str + (history->segments.length ? history->last.snapshot_size : 0),
		    plain->str + plain->len, take, self);
}
