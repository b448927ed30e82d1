#include "lib/trace/batch.h"

#include "lib/base/cache.h"
#include "lib/base/error.h"

/* This slack lets a reader load a whole word or vector at the last byte. */
#define READ_AHEAD 64

struct batch *
batch_new(void)
{
	struct batch *batch = g_new0(struct batch, 1);

	batch->bytes = g_malloc0(BATCH_BYTES + BATCH_SPARE_BYTES + READ_AHEAD);
	batch_reserve(batch, 2 * BATCH_EVENTS);
	return batch;
}

void
batch_free(struct batch *batch)
{
	g_clear_error(&batch->damage);
	g_aligned_free(batch->events);
	g_free(batch->wanted);
	g_free(batch->bytes);
	g_free(batch);
}

void
batch_reset(struct batch *batch, struct wants wants)
{
	g_clear_error(&batch->damage);
	batch->count = batch->wanted_count = batch->used = 0;
	batch->offset = batch->lines = batch->damage_count = 0;
	batch->wants = wants;
}

void
batch_reserve(struct batch *batch, size_t count)
{
	if (batch->capacity - batch->count >= count)
		return;

	struct event *old = batch->events;

	batch->capacity = MAX(batch->capacity * 2, batch->count + count);
	batch->events = g_aligned_alloc(batch->capacity, sizeof(struct event), CACHE_LINE);
	batch->wanted = g_renew(struct event *, batch->wanted, batch->capacity);
	if (old)
		memcpy(batch->events, old, batch->count * sizeof(struct event));
	g_aligned_free(old);
}

void
batch_damage(struct batch *batch, const char *format, ...)
{
	va_list args;

	if (batch->damage_count++)
		return;
	va_start(args, format);
	batch->damage = g_error_new_valist(EVTR_ERROR, ERROR_FAILED, format, args);
	va_end(args);
}
