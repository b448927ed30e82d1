#include "lib/read/tracedat/instances.h"

#include "lib/read/linux/instance_dedup.h"

void
instance_dedup_clear(struct instance_dedup *dedup)
{
	idmap_clear(&dedup->recent, g_free);
	idmap_clear(&dedup->clocks, NULL);
}

static bool
is_by_another_clock(struct instance_dedup *dedup, const struct cpu_data *data,
		    const struct event_type *type)
{
	const uint64_t key = (uint64_t)type->index * MAX_CPUS + data->cpu;
	const char *clock = idmap_get(&dedup->clocks, key);

	if (!clock)
		idmap_set(&dedup->clocks, key, (void *)data->clock);
	return clock && clock != data->clock;
}

bool
instance_dedup_drops(struct instance_dedup *dedup, const struct stream *stream,
		     const struct tracepoint *tracepoint, ticks time)
{
	const struct page *page = &stream->page;
	const struct seen_event seen = {
		.digest = tracepoint_digest(tracepoint, page->record, page->record_size),
		.instances = UINT64_C(1) << stream->data.instance,
		.time = time,
	};

	return is_by_another_clock(dedup, &stream->data, &tracepoint->type) ||
	       dedup_is_duplicate(&dedup->recent, stream->data.cpu, seen);
}
