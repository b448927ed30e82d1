#include "lib/analysis/waits/waiter_queue.h"

G_GNUC_NO_INLINE bool
waiter_queue_append(struct waiter_queue *queue, const struct waiter_entry *entry)
{
	if (queue->sorted_count &&
	    waiter_queue_at(queue, waiter_queue_count(queue) - 1)->time < entry->time)
		return false;
	if (!queue->sorted)
		queue->sorted = g_array_new(FALSE, FALSE, sizeof(*entry));
	if (queue->first > queue->sorted_count) {
		g_array_remove_range(queue->sorted, 0, (guint)queue->first);
		queue->first = 0;
	}
	g_array_append_vals(queue->sorted, entry, 1);
	queue->sorted_count++;
	return true;
}

void
waiter_queue_clear(struct waiter_queue *queue)
{
	g_free(queue->heap);
	g_clear_pointer(&queue->sorted, g_array_unref);
}
