#include "lib/read/linux/sightings.h"

#define REMEMBERED 32
/* Twins are microseconds apart, unless a hypervisor stalls the CPU between them. */
#define MAX_TICKS_APART 50000000

struct ring {
	struct sighting events[REMEMBERED];
	unsigned next;
};

bool
sighting_is_twin(struct idmap *recent, uint16_t cpu, struct sighting latest)
{
	struct ring *ring = idmap_get(recent, cpu);

	if (!ring)
		idmap_set(recent, cpu, ring = g_new0(struct ring, 1));
	for (unsigned age = 1; age <= REMEMBERED; age++) {
		struct sighting *old = &ring->events[(ring->next - age) % REMEMBERED];

		if (old->digest == latest.digest && !(old->instances & latest.instances) &&
		    latest.time - old->time <= MAX_TICKS_APART) {
			old->instances |= latest.instances;
			return true;
		}
	}
	ring->events[ring->next++ % REMEMBERED] = latest;
	return false;
}
