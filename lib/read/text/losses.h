/* A line that tells of lost events has no time. It gets that of its CPU's next event. */
#pragma once

#include "lib/trace/batch.h"

struct losses {
	/* Of each CPU, and last of any: what waits for an event. */
	struct waiting_loss {
		bool waits;
		uint64_t count;
	} slots[MAX_CPUS + 1];
	size_t waiting;
	/* Where buffers were overwritten, a CPU's first event follows a loss. */
	bool overwritten, begun[MAX_CPUS];
	uint64_t overwritten_count; /* in all of them; it goes to the first */
	ticks latest;
	GArray *placed;
};

/* `losses` starts as all zeros. */
void losses_rewind(struct losses *losses, uint64_t overwritten);
void losses_clear(struct losses *losses);

/* Adds a loss with no time yet. Any thread. */
void losses_add(struct batch *batch, uint16_t cpu, uint64_t count);
/* Takes the batches in order. `added` says whether this one has had losses_add(). */
void losses_place(struct losses *losses, struct batch *batch, bool added, bool last);
