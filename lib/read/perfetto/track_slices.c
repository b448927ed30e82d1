#include "lib/read/perfetto/track_slices.h"

#include "lib/base/put.h"
#include "lib/trace/fields.h"

#define MAX_TEXT_BYTES 1024

/* A slice_event as it is sorted. Its name and category follow, and they are its payload too. */
struct record {
	uint64_t key; /* the time, or for a complete slice's begin the complement of its duration */
	ticks time;
	struct track_place place;
	uint16_t name_size, category_size;
	uint8_t phase; /* enum slice_phase */
};

static size_t
record_size(const void *self)
{
	const struct record *record = self;

	return sizeof(*record) + record->name_size + record->category_size;
}

static void
add_record(struct extsort **sort, uint64_t key, const struct slice_event *event)
{
	const struct record head = { key,
				     event->time,
				     event->place,
				     (uint16_t)MIN(event->name.length, MAX_TEXT_BYTES),
				     (uint16_t)MIN(event->category.length, MAX_TEXT_BYTES),
				     (uint8_t)event->phase };

	if (!*sort)
		*sort = extsort_new(sizeof(head), record_size);

	char *text = put_bytes(extsort_reserve(*sort, record_size(&head)), &head, sizeof(head));

	if (head.name_size)
		memcpy(text, event->name.base, head.name_size);
	if (head.category_size)
		memcpy(text + head.name_size, event->category.base, head.category_size);
}

void
track_slices_add(struct track_slices *slices, const struct slice_event *event)
{
	add_record(&slices->sort, event->time, event);
}

static void
add_end(struct track_slices *slices, ticks time, struct track_place place)
{
	track_slices_add(slices,
			 &(struct slice_event){ .time = time, .phase = SLICE_END, .place = place });
}

/*
 * Complete slices may come inner first. They nest only if, of those at one time, the ends come
 * first and then the begins, longest first. The sort keeps the order in which they are added.
 */
void
track_slices_add_complete(struct track_slices *slices, const struct slice_event *begin,
			  ticks duration)
{
	add_record(&slices->complete, ~duration, begin);
	if (duration)
		add_end(slices, begin->time + duration, begin->place);
}

static bool
add_complete_begins(struct track_slices *slices, GError **err)
{
	g_autoptr(Extsort) complete = g_steal_pointer(&slices->complete);

	if (!slices->sort)
		slices->sort = extsort_new(sizeof(struct record), record_size);
	extsort_rewind(complete);
	for (const struct record *begin; (begin = extsort_peek(complete));
	     extsort_advance(complete)) {
		struct record *copy = extsort_reserve(slices->sort, record_size(begin));

		memcpy(copy, begin, record_size(begin));
		copy->key = begin->time;
		if (!~begin->key)
			add_end(slices, begin->time, begin->place);
	}
	return extsort_check(complete, err);
}

void
track_slices_add_track(struct track_slices *slices, uint64_t uuid, struct track_thread thread)
{
	*(struct track_thread *)idmap_ensure(&slices->threads, uuid, sizeof(thread)) = thread;
}

/* A payload need not be aligned, so this copies its head. Returns the text after that. */
static const char *
read_payload(const struct event *event, struct record *head)
{
	memcpy(head, event->payload, sizeof(*head));
	return (const char *)event->payload + sizeof(*head);
}

static void
list_fields(const struct event *event, struct field_list *list)
{
	struct record head;
	const char *text = read_payload(event, &head);

	if (head.name_size)
		field_text(list, "name", text, head.name_size);
	if (head.category_size)
		field_text(list, "category", text + head.name_size, head.category_size);
}

static void
append_message(const struct event *event, GString *out)
{
	static const char letters[] = {
		[SLICE_BEGIN] = 'B', [SLICE_END] = 'E', [SLICE_INSTANT] = 'I'
	};
	struct record head;
	const char *text = read_payload(event, &head);
	char start[PUT_NUMBER_ROOM + 3] = { letters[head.phase], '|' };
	char *end = put_unsigned(start + 2, (uint64_t)MAX(event->pid, 0));

	if (head.phase != SLICE_END)
		*end++ = '|';
	append_bytes(out, start, (size_t)(end - start));
	append_bytes(out, text, head.name_size);
}

bool
track_slices_seal(struct track_slices *slices, struct trace_info *info, GError **err)
{
	static const struct event_ops ops = { .fields = list_fields, .message = append_message };
	static const char *const names[] = { [SLICE_BEGIN] = "slice_begin",
					     [SLICE_END] = "slice_end",
					     [SLICE_INSTANT] = "instant" };

	if (slices->complete && !add_complete_begins(slices, err))
		return false;
	for (size_t i = 0; slices->sort && i < G_N_ELEMENTS(names); i++)
		slices->types[i] = event_type_new(info, "track_event", names[i], &ops);
	return true;
}

void
track_slices_clear(struct track_slices *slices)
{
	g_clear_pointer(&slices->sort, extsort_free);
	g_clear_pointer(&slices->complete, extsort_free);
	idmap_clear(&slices->threads, g_free);
	idmap_clear(&slices->depths, g_free);
}

static void
look_ahead(struct track_slices *slices)
{
	const struct record *next = slices->sort ? extsort_peek(slices->sort) : NULL;

	slices->next_time = next ? next->time : TICKS_MAX;
}

void
track_slices_rewind(struct track_slices *slices)
{
	idmap_clear(&slices->depths, g_free);
	if (slices->sort)
		extsort_rewind(slices->sort);
	look_ahead(slices);
}

/* An end whose begin is missing is left out, since it would end some other slice. */
static void
add_marker(struct track_slices *slices, const struct record *record, struct track_thread thread,
	   struct batch *batch)
{
	uint64_t *depth = idmap_ensure(&slices->depths, thread.id, sizeof(*depth));

	if (record->phase == SLICE_LOSS || (record->phase == SLICE_END && !*depth)) {
		*depth = 0;
		return;
	}
	*depth += record->phase == SLICE_BEGIN;
	*depth -= record->phase == SLICE_END;

	struct event *event =
		batch_add(batch, &slices->types[record->phase], EVENT_MARK, record->time, CPU_NONE);

	event->task = thread.id;
	event->pid = thread.pid;
	batch_keep(batch, event, record, record_size(record));
}

void
track_slices_next(struct track_slices *slices, struct batch *batch)
{
	const struct record *record = extsort_peek(slices->sort);
	const struct track_thread *thread =
		record->place.track ? idmap_get(&slices->threads, record->place.track)
				    : &record->place.thread;
	g_autoptr(GError) fault = NULL;

	if (thread && thread->id)
		add_marker(slices, record, *thread, batch);
	extsort_advance(slices->sort);
	look_ahead(slices);
	if (slices->next_time == TICKS_MAX && !extsort_check(slices->sort, &fault))
		batch_damage(batch, "%s", fault->message);
}
