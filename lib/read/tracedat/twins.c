#include "lib/read/tracedat/twins.h"

/* Twins are microseconds apart, unless a hypervisor stalls the CPU between them. */
#define MAX_TICKS_APART 50000000

bool
twins_has(struct twins *twins, uint64_t digest, unsigned instance, ticks time)
{
	const uint64_t bit = UINT64_C(1) << instance;

	for (unsigned age = 1; age <= TWINS_REMEMBERED; age++) {
		const unsigned i = (twins->next - age) % TWINS_REMEMBERED;

		if (twins->events[i].digest == digest && !(twins->events[i].instances & bit) &&
		    time - twins->events[i].time <= MAX_TICKS_APART) {
			twins->events[i].instances |= bit;
			return true;
		}
	}

	const unsigned oldest = twins->next++ % TWINS_REMEMBERED;

	twins->events[oldest].digest = digest;
	twins->events[oldest].instances = bit;
	twins->events[oldest].time = time;
	return false;
}
