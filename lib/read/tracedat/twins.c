#include "lib/read/tracedat/twins.h"

#define REMEMBERED 32
/* Twins are microseconds apart, unless a hypervisor stalls the CPU between them. */
#define MAX_TICKS_APART 50000000

struct sighting {
	uint64_t digest;
	uint64_t instances; /* a bit for each that has given it */
	ticks time;
};

/* The latest events of one CPU. */
struct recent {
	struct sighting events[REMEMBERED];
	unsigned next;
};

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

static bool
was_just_seen(struct recent *recent, struct sighting latest)
{
	for (unsigned age = 1; age <= REMEMBERED; age++) {
		struct sighting *old = &recent->events[(recent->next - age) % REMEMBERED];

		if (old->digest == latest.digest && !(old->instances & latest.instances) &&
		    latest.time - old->time <= MAX_TICKS_APART) {
			old->instances |= latest.instances;
			return true;
		}
	}
	recent->events[recent->next++ % REMEMBERED] = latest;
	return false;
}

bool
twins_has(struct twins *twins, const struct stream *stream, const struct tracepoint *tracepoint,
	  ticks time)
{
	const struct page *page = &stream->page;
	struct recent *recent = idmap_get(&twins->recent, stream->data.cpu);

	if (!recent) {
		recent = g_new0(struct recent, 1);
		idmap_set(&twins->recent, stream->data.cpu, recent);
	}

	const struct sighting sighting = {
		.digest = tracepoint_digest(tracepoint, page->record, page->record_size),
		.instances = UINT64_C(1) << stream->data.instance,
		.time = time,
	};

	return is_by_another_clock(twins, &stream->data, &tracepoint->type) ||
	       was_just_seen(recent, sighting);
}
