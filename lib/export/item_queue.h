/*
 * Keeps writing out of the model's stage, which bounds a pass. An observer only adds items, which
 * say what to write. Each batch's items then go through the stages that follow the model's.
 */
#pragma once

#include "lib/base/cursor.h"
#include "lib/query/observer.h"

struct item_writer {
	void *self;
	/* Optional: several workers prepare their items at once. */
	void (*format)(void *self, const GString *items, unsigned worker);
	/* Then each writes them, in order. */
	void (*write)(void *self, const GString *items, unsigned worker);
};

/* Makes an empty queue. */
struct item_queue *item_queue_new(struct item_writer writer);
/* Frees the queue, and drops the items that it holds. */
void item_queue_free(struct item_queue *queue);

/* Returns the stages that must follow each batch. */
const struct observer_stages *item_queue_stages(const struct item_queue *queue);
/* Returns room for an item, which the caller fills at once. Give it an item_size(). */
void *item_queue_add(struct item_queue *queue, size_t size);
/* Writes the items that are left, after the pass. */
void item_queue_flush(struct item_queue *queue);

/* Returns the room that an item of this many bytes takes, so that the next is aligned. */
static inline size_t
item_size(size_t size)
{
	return padded_size(size);
}
