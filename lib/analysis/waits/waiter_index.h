/*
 * Copies of a sweep's waiters, by thread, so that a change of priority need not search the queues.
 * A copy has the true priority, and its entry in a queue may have an older one.
 */
#pragma once

#include "lib/analysis/waits/reason_sweep.h"

struct waiter_index {
	size_t threads;
	GSList *of_thread[]; /* of struct waiter, the last added first */
};

/* Makes an empty index for so many threads. */
struct waiter_index *waiter_index_new(size_t threads);
/* Frees an index, which may be NULL. */
void waiter_index_free(struct waiter_index *index);
/* Adds a copy of a waiter. */
void waiter_index_add(struct waiter_index *index, struct waiter waiter);
/* Returns the true priority of a waiter that was added, and forgets the waiter if it is done. */
priority waiter_index_take(struct waiter_index *index, struct waiter waiter, bool is_done);
