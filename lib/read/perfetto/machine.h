/* What the packets beside the events say of the machine: its kernel, its threads, its losses. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/perfetto/wire.h"
#include "lib/trace/batch.h"

/* All zeros knows nothing. */
struct machine {
	char *kernel, *architecture;
	uint32_t cpus;
	bool has_idle_threads; /* a process tree names some */
	struct idmap threads;  /* by tid */
	struct idmap overruns; /* by CPU */
	/* What the statistics say of Perfetto's own buffers. */
	bool has_buffer_stats, has_overwritten, has_discarded;
};

void machine_clear(struct machine *machine);

/* Takes in the system info, a process tree or statistics, as the packet's key says. */
void machine_take(struct machine *machine, uint64_t key, struct cursor message);

/* Adds a timeless hint for each thread. */
void machine_add_names(const struct machine *machine, struct batch *batch);
/* How many events the kernel says that it lost on this CPU while it was traced. */
uint64_t machine_lost(const struct machine *machine, uint16_t cpu);
