/*
 * An event that is enabled in two instances is recorded in both, a moment apart, and must count
 * once. Filters may keep any event from either, so twins are told by what they say. By two
 * different clocks they may be any distance apart, so a CPU takes each type of event from one
 * clock only: the first to give it.
 */
#pragma once

#include "lib/read/tracedat/stream.h"

/* All zeros has seen nothing. */
struct twins {
	struct idmap recent; /* by CPU */
	struct idmap clocks; /* by type and CPU */
};

void twins_clear(struct twins *twins);
/* Whether another instance gives the stream's current record. Ask once for each, in time order. */
bool twins_has(struct twins *twins, const struct stream *stream,
	       const struct tracepoint *tracepoint, ticks time);
