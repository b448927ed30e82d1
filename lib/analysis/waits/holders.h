/* Who held the CPUs that some waits were queued on, from the span log. */
#pragma once

#include "lib/analysis/waits/worst_waits.h"

#define HOLDERS_NAMED 4

struct holder_time {
	const struct thread *thread; /* NULL if the CPU was idle, or is unknown */
	bool idle;
	ticks time;
};

struct holders {
	struct holder_time longest[HOLDERS_NAMED];
	size_t count;	      /* in all */
	ticks other_cpu_idle; /* the most of any one CPU that did not queue the thread then */
};

/* What holders_find() needs of the log. */
#define TYPES_OF_HOLDERS (TYPES_OF_SLICES | TYPE(SPAN_RUN))

/* Returns an array with the holders of each of `count` waits, for the caller to free. */
struct holders *holders_find(const struct query *query, const struct wait *waits, size_t count,
			     GError **err);
