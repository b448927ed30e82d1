/*
 * Tells a sleep for want of work from one that held work up. No trace proves which it was, so this
 * goes by what threads with nothing to do usually call. It decides only where a picture puts a
 * sleep.
 */
#pragma once

#include "lib/analysis/flame/profile.h"

struct idle_sleep_cache {
	const struct query *query;
	name_id futex;
	struct idmap causes; /* a verdict for each */
	GByteArray *stacks;  /* a verdict for each id */
};

/* Starts an empty cache. */
void idle_sleep_cache_init(struct idle_sleep_cache *cache, const struct query *query);
/* Frees its verdicts. */
void idle_sleep_cache_clear(struct idle_sleep_cache *cache);
/* Tells whether a sleep looks idle. `waker` may be NULL. */
bool sleep_is_idle(struct idle_sleep_cache *cache, const struct profile_key *sleep,
		   const struct waker *waker);
