/*
 * The waiters of one CPU, with the latest first. It is a heap, with a sorted array beside it:
 * threads on a long run queue mostly take turns, so they come in order, and need no sifting.
 * A zeroed queue is empty.
 */
#pragma once

#include "lib/analysis/waits/reason_sweep.h"

/* A heap this small is quicker than choosing between the two. */
#define WAITERS_HEAP_ONLY 8

/* A waiter, under the next time that the sweep must attend to it: its end, or its start. */
struct waiter_entry {
	ticks time;
	struct waiter waiter;
};

struct waiter_queue {
	struct waiter_entry *heap;
	size_t heap_count, heap_capacity;
	GArray *sorted; /* NULL until it is needed */
	size_t first, sorted_count;
};

/* Returns how many entries there are. */
static inline size_t
waiter_queue_count(const struct waiter_queue *queue)
{
	return queue->heap_count + queue->sorted_count;
}

/* Returns an entry, in no order. Its time must not be changed. */
static inline struct waiter_entry *
waiter_queue_at(const struct waiter_queue *queue, size_t index)
{
	return index < queue->heap_count ? &queue->heap[index]
					 : &g_array_index(queue->sorted, struct waiter_entry,
							  queue->first + index - queue->heap_count);
}

/* Returns the latest entry of a queue that is not empty. */
static inline const struct waiter_entry *
waiter_queue_peek(const struct waiter_queue *queue)
{
	if (G_LIKELY(!queue->sorted_count))
		return queue->heap;

	const struct waiter_entry *sorted = waiter_queue_at(queue, queue->heap_count);

	return queue->heap_count && queue->heap->time > sorted->time ? queue->heap : sorted;
}

/* Adds an entry to the sorted ones, unless it is out of their order. */
bool waiter_queue_append(struct waiter_queue *queue, const struct waiter_entry *entry);

/* Adds an entry. */
static inline void
waiter_queue_push(struct waiter_queue *queue, struct waiter_entry entry)
{
	if (G_UNLIKELY(waiter_queue_count(queue) >= WAITERS_HEAP_ONLY) &&
	    waiter_queue_append(queue, &(struct waiter_entry){ entry.time, entry.waiter }))
		return;

	size_t at = queue->heap_count++;

	if (G_UNLIKELY(at == queue->heap_capacity))
		queue->heap = g_renew(struct waiter_entry, queue->heap,
				      queue->heap_capacity = 2 * at + WAITERS_HEAP_ONLY);
	for (; at && queue->heap[(at - 1) / 2].time < entry.time; at = (at - 1) / 2)
		queue->heap[at] = queue->heap[(at - 1) / 2];
	queue->heap[at] = entry;
}

/* Removes the latest entry, and returns it. */
static inline struct waiter_entry
waiter_queue_pop(struct waiter_queue *queue)
{
	struct waiter_entry *const heap = queue->heap;
	const struct waiter_entry *const latest = waiter_queue_peek(queue);
	const struct waiter_entry top = *latest;

	if (G_UNLIKELY(latest != heap)) {
		queue->first++;
		queue->sorted_count--;
		return top;
	}

	const size_t count = --queue->heap_count;
	const struct waiter_entry last = heap[count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].time > heap[child].time;
		if (heap[child].time <= last.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return top;
}

/* Frees what the queue holds. */
void waiter_queue_clear(struct waiter_queue *queue);
