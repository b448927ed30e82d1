#include "lib/read/linux/instance_dedup.h"

#define REMEMBERED 32
/* Duplicates are microseconds apart, unless a hypervisor stalls the CPU between them. */
#define MAX_TICKS_APART 50000000

struct ring {
	struct seen_event events[REMEMBERED];
	unsigned next;
};

bool
dedup_is_duplicate(struct idmap *recent, uint16_t cpu, struct seen_event latest)
{
	struct ring *ring = idmap_ensure(recent, cpu, sizeof(*ring));

	for (unsigned age = 1; age <= REMEMBERED; age++) {
		struct seen_event *old = &ring->events[(ring->next - age) % REMEMBERED];

		if (old->digest == latest.digest && !(old->instances & latest.instances) &&
		    latest.time - old->time <= MAX_TICKS_APART) {
			old->instances |= latest.instances;
			return true;
		}
	}
	ring->events[ring->next++ % REMEMBERED] = latest;
	return false;
}
