#include "lib/export/item_queue.h"

#include <stdatomic.h>

#include "lib/base/pipeline.h"
#include "lib/base/put.h"
#include "lib/export/export.h"

/* A batch makes fewer bytes of items, but a trace's start or end has some for every thread. */
#define ENOUGH_ITEMS (1024 * 1024)

struct item_queue {
	struct observer_stages stages;
	struct item_writer writer;
	GString *filling, *of_worker[PIPELINE_MAX_WORKERS];
	atomic_uint unwritten; /* how many workers have items */
};

static void
end_batch(void *self, unsigned worker)
{
	struct item_queue *queue = self;

	exchange_strings(&queue->filling, &queue->of_worker[worker]);
	queue->unwritten++;
}

static void
format_batch(void *self, unsigned worker)
{
	const struct item_queue *queue = self;

	if (queue->writer.format)
		queue->writer.format(queue->writer.self, queue->of_worker[worker], worker);
}

static void
write_batch(void *self, unsigned worker)
{
	struct item_queue *queue = self;

	queue->writer.write(queue->writer.self, queue->of_worker[worker], worker);
	queue->of_worker[worker]->len = 0;
	queue->unwritten--;
}

struct item_queue *
item_queue_new(struct item_writer writer)
{
	struct item_queue *queue = g_new0(struct item_queue, 1);

	queue->stages = (struct observer_stages){ queue, end_batch, format_batch, write_batch };
	queue->writer = writer;
	queue->filling = g_string_new(NULL);
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		queue->of_worker[worker] = g_string_new(NULL);
	return queue;
}

void
item_queue_free(struct item_queue *queue)
{
	g_string_free(queue->filling, TRUE);
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		g_string_free(queue->of_worker[worker], TRUE);
	g_free(queue);
}

const struct observer_stages *
item_queue_stages(const struct item_queue *queue)
{
	return &queue->stages;
}

/* No worker holds items now, so the first worker's buffers are free to use. */
G_GNUC_NO_INLINE void
item_queue_flush(struct item_queue *queue)
{
	end_batch(queue, 0);
	format_batch(queue, 0);
	write_batch(queue, 0);
}

void *
item_queue_add(struct item_queue *queue, size_t size)
{
	if (G_UNLIKELY(queue->filling->len >= ENOUGH_ITEMS) && !queue->unwritten)
		item_queue_flush(queue);

	char *item = put_room(queue->filling, size);

	queue->filling->len += size;
	return item;
}
