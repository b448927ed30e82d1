/*
 * Counts and times for each pair of a subject (see groups.h) and a key, such as a thread and a
 * system call. A full map spills its entries to a scratch file and starts again, so one pair may
 * have several; sums.h adds them up. A zeroed map is empty.
 */
#pragma once

#include "lib/analysis/aggregate/groups.h"
#include "lib/base/extsort.h"
#include "lib/base/idmap.h"

struct agg_entry {
	uint32_t subject; /* from sums_next(), the group */
	uint32_t key;
	uint64_t address; /* the rest of a key that needs more bits; usually 0 */
	uint64_t count;
	ticks total;	  /* inside the window */
	ticks whole, max; /* of those counted, at their full lengths */
	uint64_t own_sum; /* a sum for the analysis to use */
};

struct spilled_entry {
	uint64_t order;	 /* the key of the sort that holds it */
	uint64_t serial; /* how many entries were opened before it */
	struct agg_entry entry;
};

struct agg_map {
	GArray *entries; /* in the order that they were opened */
	/* A hash table of their places, each plus 1. An idmap would be as large as the entries. */
	uint32_t *positions;
	size_t capacity;	 /* 0 or a power of two */
	struct extsort *spilled; /* by address; NULL until the map has been full */
	uint64_t spilled_count;
	GArray *has_entry; /* a bool for each subject; see agg_map_include_all() */
};

/* Adds an entry that the map does not have. */
struct agg_entry *agg_map_open(struct agg_map *map, uint32_t subject, uint32_t key,
			       uint64_t address);

/* Returns the entry at a place in the order of opening. */
static inline struct agg_entry *
agg_map_at(const struct agg_map *map, size_t position)
{
	return &g_array_index(map->entries, struct agg_entry, position);
}

/* Returns the hash slot that holds an entry's position, or would. The capacity must not be 0. */
static inline uint32_t *
agg_map_slot(const struct agg_map *map, uint32_t subject, uint32_t key, uint64_t address)
{
	const uint64_t pair = (uint64_t)subject << 32 | key;

	for (size_t at = idmap_hash(pair ^ idmap_hash(address)) >> 32;; at++) {
		uint32_t *slot = &map->positions[at & (map->capacity - 1)];

		if (G_UNLIKELY(!*slot))
			return slot;

		const struct agg_entry *entry = agg_map_at(map, *slot - 1);

		if (G_LIKELY(entry->subject == subject && entry->key == key &&
			     entry->address == address))
			return slot;
	}
}

/* Finds or opens an entry, which is good until the next call. */
static inline struct agg_entry *
agg_map_get_at(struct agg_map *map, uint32_t subject, uint32_t key, uint64_t address)
{
	const uint32_t position = map->capacity ? *agg_map_slot(map, subject, key, address) : 0;

	return position ? agg_map_at(map, position - 1) : agg_map_open(map, subject, key, address);
}

/* Finds or opens an entry whose key needs no address. */
static inline struct agg_entry *
agg_map_get(struct agg_map *map, uint32_t subject, uint32_t key)
{
	return agg_map_get_at(map, subject, key, 0);
}

/* Adds something that lasted `whole`, of which `seen` is in the window. */
static inline void
agg_entry_add(struct agg_entry *entry, struct range whole, struct range seen, bool counted)
{
	const ticks length = counted ? range_length(whole) : 0;

	entry->count += counted;
	entry->total += range_length(seen);
	entry->whole += length;
	entry->max = MAX(entry->max, length);
}

/* Empties the map. */
void agg_map_clear(struct agg_map *map);
/* Has sums_new() give a thread a group, even if it has no entry and is not listed. */
void agg_map_include(struct agg_map *map, uint32_t subject);
/* Moves the open entries to `spilled`. */
void agg_map_spill(struct agg_map *map);

/* Calls agg_map_include() for the subject of every entry that is in memory. */
void agg_map_include_all(struct agg_map *map);
