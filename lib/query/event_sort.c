#include "lib/query/event_sort.h"

_Static_assert(offsetof(struct event, time) == 0, "a record begins with its key");

static size_t
record_size(const void *record)
{
	const struct event *event = record;

	return sizeof(*event) + event_size(event);
}

struct extsort *
event_sort_new(void)
{
	return extsort_new(sizeof(struct event), record_size);
}

void
event_sort_add(struct extsort *sort, const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		const uint32_t size =
			batch->wants.payloads & KIND(event->kind) ? event_size(event) : 0;
		struct event *record = extsort_reserve(sort, sizeof(*record) + size);

		*record = *event;
		event_set_payload(record, event->payload, size);
		if (size)
			memcpy(record + 1, event->payload, size);
	}
}

bool
event_sort_next(struct extsort *sort, struct batch *batch)
{
	g_autoptr(GError) fault = NULL;
	const struct event *record;

	for (; (record = extsort_peek(sort)) && !batch_is_full(batch); extsort_advance(sort)) {
		struct event *event = &batch->events[batch->count++];

		*event = *record;
		batch_keep(batch, event, record + 1, event_size(record));
	}
	if (!extsort_check(sort, &fault))
		batch_damage(batch, "%s", fault->message);
	return record;
}
