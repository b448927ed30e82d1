/*
 * A flat map from 64-bit keys to pointers, for lookups made once for each event, where a
 * GHashTable's calls would cost more than the rest of the work. All zeros is an empty map.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct idmap_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity, count; /* capacity is 0 or a power of two */
};

static inline struct idmap_slot *
idmap_slot(const struct idmap *map, uint64_t key)
{
	/* Both halves of the product, since keys may be addresses with equal low or high bits. */
	const __uint128_t product = (__uint128_t)key * UINT64_C(0x9e3779b97f4a7c15);
	size_t at = (size_t)(product >> 32 ^ product >> 64 ^ product >> 50);

	for (;; at++) {
		struct idmap_slot *slot = &map->slots[at & (map->capacity - 1)];

		if (slot->key == key || !slot->value)
			return slot;
	}
}

static inline void *
idmap_get(const struct idmap *map, uint64_t key)
{
	return map->capacity ? idmap_slot(map, key)->value : NULL;
}

/* value is not NULL. */
void idmap_set(struct idmap *map, uint64_t key, void *value);
/* Calls free_value, unless it is NULL, on each value, and leaves an empty map. */
void idmap_clear(struct idmap *map, void (*free_value)(void *));
