/*
 * Follows which markers have begun a span that is still open, so that an excerpt has both ends of
 * each that it cuts.
 */
#include "lib/export/excerpt/parts.h"
#include "lib/trace/fields.h"

/* Past this, no more are kept. */
#define MAX_MARKER_BYTES (16 * 1024 * 1024)

struct marker {
	struct past_event past;
	struct marker *outer;
	bool is_late; /* it came after the window */
	char text[];
};

struct thread_markers {
	struct marker *innermost; /* of its open spans */
	struct marker *last_text; /* which --begin may take for the start of a span */
	uint64_t unkept_spans;	  /* that lie within the innermost */
};

struct open_markers {
	struct idmap threads;	 /* a struct thread_markers by index */
	GHashTable *async_spans; /* a struct marker by its text, less the first letter */
	size_t marker_bytes;
};

struct open_markers *
open_markers_new(void)
{
	struct open_markers *markers = g_new0(struct open_markers, 1);

	markers->async_spans = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	return markers;
}

static void
thread_markers_free(void *self)
{
	struct thread_markers *thread = self;

	for (struct marker *marker = thread->innermost, *outer; marker; marker = outer) {
		outer = marker->outer;
		g_free(marker);
	}
	g_free(thread->last_text);
	g_free(thread);
}

void
open_markers_free(struct open_markers *markers)
{
	idmap_clear(&markers->threads, thread_markers_free);
	g_hash_table_unref(markers->async_spans);
	g_free(markers);
}

static size_t
size_of(const struct marker *marker)
{
	return sizeof(*marker) + event_size(&marker->past.event) + 1;
}

/* Returns NULL if there is no room. */
static struct marker *
marker_new(const struct excerpt *excerpt, struct past_event past)
{
	if (excerpt->markers->marker_bytes >= MAX_MARKER_BYTES)
		return NULL;

	struct marker *marker = g_malloc(sizeof(*marker) + excerpt->text->len + 1);

	*marker = (struct marker){ past, .is_late = excerpt->stage == AFTER };
	memcpy(marker->text, excerpt->text->str, excerpt->text->len + 1);
	event_set_payload(&marker->past.event, marker->text, excerpt->text->len);
	excerpt->markers->marker_bytes += size_of(marker);
	return marker;
}

/* Frees a marker, which may be NULL. Returns whether the excerpt has it. */
static bool
marker_end(const struct excerpt *excerpt, struct marker *marker)
{
	if (!marker)
		return false;

	const bool was_written = !marker->is_late && keeps(excerpt, marker->past.thread);

	excerpt->markers->marker_bytes -= size_of(marker);
	g_free(marker);
	return was_written;
}

static bool
take_async_marker(const struct excerpt *excerpt, struct past_event past)
{
	GHashTable *spans = excerpt->markers->async_spans;
	void *open = NULL;

	g_hash_table_steal_extended(spans, excerpt->text->str + 1, NULL, &open);

	const bool ends_kept = marker_end(excerpt, open);
	struct marker *begun =
		past.event.mark.type == MARKER_ASYNC_BEGIN ? marker_new(excerpt, past) : NULL;

	if (begun)
		g_hash_table_insert(spans, begun->text + 1, begun);
	return ends_kept;
}

/* Returns whether the marker may end a span that the excerpt begins. */
static bool
take_marker(const struct excerpt *excerpt, struct past_event past)
{
	struct thread_markers *thread =
		idmap_ensure(&excerpt->markers->threads, past.thread->index, sizeof(*thread));
	const enum marker_type type = past.event.mark.type;
	struct marker *marker = NULL;

	if ((type == MARKER_ASYNC_BEGIN || type == MARKER_ASYNC_END) && excerpt->text->len)
		return take_async_marker(excerpt, past);
	if (type == MARKER_TEXT) {
		marker = thread->last_text;
		thread->last_text = marker_new(excerpt, past);
	} else if (type == MARKER_BEGIN) {
		struct marker *begun = thread->unkept_spans ? NULL : marker_new(excerpt, past);

		thread->unkept_spans += !begun;
		if (begun) {
			begun->outer = thread->innermost;
			thread->innermost = begun;
		}
	} else if (type == MARKER_END && thread->unkept_spans) {
		thread->unkept_spans--;
	} else if (type == MARKER_END && (marker = thread->innermost)) {
		thread->innermost = marker->outer;
	}
	return marker_end(excerpt, marker);
}

void
open_markers_take(const struct excerpt *excerpt, const struct event *event)
{
	struct past_event past = past_event_of(excerpt, event);

	if (!past.thread || !event->type || !(excerpt->payloads & KIND(EVENT_MARK)))
		return;
	event_read_text(event, excerpt->text);

	const bool ends_kept = take_marker(excerpt, past);

	event_set_payload(&past.event, excerpt->text->str, excerpt->text->len);
	if (excerpt->stage == INSIDE && (ends_kept || keeps(excerpt, past.thread)) &&
	    !(event->flags & EVENT_OUTSIDE)) {
		put(excerpt, &past.event);
	} else if (excerpt->stage == AFTER && ends_kept) {
		sched_flush(excerpt->sched);
		put_outside(excerpt, past.event);
	}
}

void
open_markers_list(const struct excerpt *excerpt, GArray *list)
{
	GHashTableIter spans;
	void *span;

	for (size_t i = 0; i < excerpt->entry_count; i++) {
		const struct thread_markers *thread = idmap_get(&excerpt->markers->threads, i);

		if (!thread || !is_living_and_kept(excerpt, sched_thread(excerpt->sched, i)))
			continue;
		for (const struct marker *marker = thread->innermost; marker;
		     marker = marker->outer)
			g_array_append_val(list, marker->past);
		if (thread->last_text)
			g_array_append_val(list, thread->last_text->past);
	}
	for (g_hash_table_iter_init(&spans, excerpt->markers->async_spans);
	     g_hash_table_iter_next(&spans, NULL, &span);)
		if (keeps(excerpt, ((const struct marker *)span)->past.thread))
			g_array_append_val(list, ((const struct marker *)span)->past);
}
