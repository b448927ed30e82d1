/*
 * Converts a packet's time to the boot clock, by snapshots that read several clocks at once. A
 * sequence may define clocks of its own, whose times may each count from the one before.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/base/ticks.h"
#include "lib/read/perfetto/wire.h"

/* Perfetto's BuiltinClock. */
enum {
	PERFETTO_CLOCK_MONOTONIC = 3,
	PERFETTO_CLOCK_BOOT = 6,
};

/* The clocks of the trace, or of one sequence. This starts zeroed. */
struct clocks {
	struct idmap by_id;
};

/* Takes a snapshot, which a packet of the sequence that has the clocks `own` holds. */
void clocks_add_snapshot(struct clocks *shared, struct clocks *own, struct cursor snapshot);
/* Converts a time, or returns TICKS_MAX. It advances the clock if that is incremental. */
ticks clocks_convert(const struct clocks *shared, struct clocks *own, uint32_t id, uint64_t value);
/* Forgets the incremental clocks, as is needed when packets are missing. */
void clocks_forget_incremental(struct clocks *own);
/* Frees all the clocks. */
void clocks_clear(struct clocks *clocks);
