/* What the tables of single waits and sleeps have in common. */
#pragma once

#include "lib/analysis/table/table.h"
#include "lib/query/query.h"

/* Returns the thread that gave a wake-up; NULL if it was an interrupt, or is unknown. */
static inline const struct thread *
waking_thread(const struct waker *waker)
{
	return !waker->is_interrupt && waker->thread && !waker->thread->idle ? waker->thread : NULL;
}

/* Puts a waker's name and id. If `waker` is NULL the name is `otherwise`, which may be too. */
void put_waker(struct table *table, const struct query *query, const struct waker *waker,
	       const char *otherwise);
/* Spells an interval for -i that is exactly this time, as far as the trace holds it. */
char *interval_exactly(struct range range, const struct query *query);
/* Spells an interval for -i around a wait, with a margin and as few digits as it needs. */
char *interval_around(struct range wait, const struct query *query);
