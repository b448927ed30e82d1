#include "lib/read/tracedat/twins.h"

#include "lib/read/linux/sightings.h"

void
twins_clear(struct twins *twins)
{
	idmap_clear(&twins->recent, g_free);
	idmap_clear(&twins->clocks, NULL);
}

static bool
is_by_another_clock(struct twins *twins, const struct cpu_data *data, const struct event_type *type)
{
	const uint64_t key = (uint64_t)type->index * MAX_CPUS + data->cpu;
	const char *clock = idmap_get(&twins->clocks, key);

	if (!clock)
		idmap_set(&twins->clocks, key, (void *)data->clock);
	return clock && clock != data->clock;
}

bool
twins_has(struct twins *twins, const struct stream *stream, const struct tracepoint *tracepoint,
	  ticks time)
{
	const struct page *page = &stream->page;
	const struct sighting sighting = {
		.digest = tracepoint_digest(tracepoint, page->record, page->record_size),
		.instances = UINT64_C(1) << stream->data.instance,
		.time = time,
	};

	return is_by_another_clock(twins, &stream->data, &tracepoint->type) ||
	       sighting_is_twin(&twins->recent, stream->data.cpu, sighting);
}
