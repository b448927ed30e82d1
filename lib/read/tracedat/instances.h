/*
 * An event that is enabled in two instances is recorded in both, a moment apart, and must count
 * once. Filters may keep any event from either, so duplicates are recognised by their fields. Two
 * different clocks may put them any distance apart, so a CPU takes each type of event only from the
 * first clock that gives it.
 */
#pragma once

#include "lib/read/tracedat/stream.h"

/* A zeroed one has seen no events. */
struct instance_dedup {
	struct idmap recent; /* by CPU */
	struct idmap clocks; /* by type and CPU */
};

/* Forgets every event, and frees the memory. */
void instance_dedup_clear(struct instance_dedup *dedup);
/*
 * Tells whether another instance gives the stream's current record. Ask once for each, in time
 * order.
 */
bool instance_dedup_drops(struct instance_dedup *dedup, const struct stream *stream,
			  const struct tracepoint *tracepoint, ticks time);
