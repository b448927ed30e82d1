/* A line that reports lost events has no time. This gives it the time of its CPU's next event. */
#pragma once

#include "lib/trace/batch.h"

#define NO_TIME TICKS_MAX

/*
 * An event with NO_TIME is a placeholder, with one of these as its `number`. losses_place() removes
 * them.
 */
enum pending {
	PENDING_LOSS,	/* its CPU lost `count` events */
	PENDING_START,	/* what is left of its CPU's buffer starts here */
	PENDING_HEADER, /* a dump starts; `count` events were overwritten, or COUNT_UNKNOWN */
	PENDING_REPEAT, /* an earlier dump had this event, and so any loss before it */
};

/* Makes such a placeholder. */
static inline struct event
pending_placeholder(enum pending what, uint16_t cpu, uint64_t count)
{
	struct event loss = event_loss(NO_TIME, cpu, count);

	loss.number = (int32_t)what;
	return loss;
}

struct losses {
	/*
	 * These losses wait for an event. There is a slot for each CPU, and a last one for any CPU.
	 */
	struct waiting_loss {
		bool waits;
		uint64_t count;
	} slots[MAX_CPUS + 1];
	size_t waiting;
	/* Where buffers were overwritten, a CPU's first event follows a loss. */
	bool overwritten, begun[MAX_CPUS];
	uint64_t overwritten_count; /* the total, which is charged to the first CPU */
	uint64_t last_counted;	    /* the count in the last header that had one */
	ticks latest;
	GArray *placed;
};

/* Starts a scan. `losses` must be zeroed before the first. */
void losses_rewind(struct losses *losses);
/* Frees the memory that `losses` holds. */
void losses_clear(struct losses *losses);

/* Places the losses in each batch, in order. `added` says whether this one holds a placeholder. */
void losses_place(struct losses *losses, struct batch *batch, bool added, bool last);
