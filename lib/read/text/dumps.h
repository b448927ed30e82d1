/*
 * A file may hold several dumps, as `cat trace >>file` leaves them. They can come in any order,
 * and can repeat or overlap one another, since reading `trace` does not empty it.
 *
 * A dump starts at a header. Without one, it may start where time goes back on a CPU: to an event
 * seen before, to before the dump's start, or from one switch to an earlier one. Only a repeated
 * event proves that it did, or its ending before the last dump began. Otherwise the lines are
 * merely late, as `perf script` prints samples with deferred stacks, and they are all kept.
 *
 * An event is a repeat if an earlier dump covers its time on its CPU. A sample of the events is
 * kept to check that, and if it is not so, the dumps are of different recordings and reading stops.
 * The gaps between dumps are known only at the end, and are added there, out of order.
 */
#pragma once

#include "lib/trace/batch.h"

struct dumps;

/* Starts a scan. If the lines are `shuffled`, time going back never starts a dump. */
struct dumps *dumps_new(bool shuffled);
/* Frees the state of a scan. */
void dumps_free(struct dumps *dumps);

/* This gives the line number of each event in a batch. */
struct event_lines {
	uint64_t before;	/* the number of lines before the batch */
	const uint32_t *within; /* the line within the batch, for each event that has a time */
};

/*
 * Takes the batches in order, before losses_place(). It turns each repeat into a PENDING_REPEAT,
 * and tells whether there was one.
 */
bool dumps_take(struct dumps *dumps, struct batch *batch, struct event_lines lines);
/* Adds an EVENT_LOST of no events at the end of each gap. Call it for the last batch. */
void dumps_add_gaps(struct dumps *dumps, struct batch *batch);
/* Counts the dumps that have ended. */
size_t dumps_count(const struct dumps *dumps);
