/* A line that tells of lost events has no time. It gets that of its CPU's next event. */
#pragma once

#include "lib/trace/batch.h"

#define NO_TIME TICKS_MAX

/* What a note with NO_TIME stands for, in its `number`. losses_place() takes all of them away. */
enum pending {
	PENDING_LOSS,	/* `count` events of its CPU */
	PENDING_START,	/* what is left of its CPU's buffer starts here */
	PENDING_HEADER, /* of a dump, in which `count` events were overwritten, or COUNT_UNKNOWN */
	PENDING_REPEAT, /* an event that an earlier dump had, and so any loss before it too */
};

/* Makes such a note. */
static inline struct event
pending_note(enum pending what, uint16_t cpu, uint64_t count)
{
	struct event note = event_at(NULL, EVENT_LOST, NO_TIME, cpu);

	note.number = (int32_t)what;
	note.count = count;
	return note;
}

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
	uint64_t last_counted;	    /* by the last header that had a count */
	ticks latest;
	GArray *placed;
};

/* `losses` starts as all zeros. */
void losses_rewind(struct losses *losses);
void losses_clear(struct losses *losses);

/* Takes the batches in order. `added` says whether this one holds a note with NO_TIME. */
void losses_place(struct losses *losses, struct batch *batch, bool added, bool last);
