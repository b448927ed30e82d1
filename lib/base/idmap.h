/*
 * A flat map from 64-bit keys to pointers, for lookups made once for each event, where a
 * GHashTable's calls would cost more than the rest of the work. All zeros is an empty map.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct idmap_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity, count; /* capacity is 0 or a power of two */
	unsigned shift;		/* 64 less its logarithm */
};

/* A hash of the key, which is best in its highest bits. */
static inline uint64_t
idmap_hash(uint64_t key)
{
	/* Twice, since one product piles up keys in certain even steps, as addresses may be. */
	const uint64_t mixed = key * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

/* Where the search for a key starts, in a map that is not empty. */
static inline struct idmap_slot *
idmap_home(const struct idmap *map, uint64_t key)
{
	return &map->slots[idmap_hash(key) >> map->shift];
}

static inline struct idmap_slot *
idmap_slot(const struct idmap *map, uint64_t key)
{
	struct idmap_slot *slot = idmap_home(map, key);

	while (G_UNLIKELY(slot->key != key && slot->value))
		slot = slot + 1 < map->slots + map->capacity ? slot + 1 : map->slots;
	return slot;
}

static inline void *
idmap_get(const struct idmap *map, uint64_t key)
{
	return map->capacity ? idmap_slot(map, key)->value : NULL;
}

/* As idmap_get() in a map that is not empty, but without a branch, so it misses some keys. */
static inline void *
idmap_peek(const struct idmap *map, uint64_t key)
{
	const struct idmap_slot *slot = idmap_home(map, key);
	void *const found[] = { NULL, slot->value };

	return found[slot->key == key];
}

/* value is not NULL. */
void idmap_set(struct idmap *map, uint64_t key, void *value);

/* Returns a key's value. If it has none, it is first given `size` zeroed bytes from g_malloc(). */
static inline void *
idmap_ensure(struct idmap *map, uint64_t key, size_t size)
{
	void *value = idmap_get(map, key);

	if (G_UNLIKELY(!value))
		idmap_set(map, key, value = g_malloc0(size));
	return value;
}

/* Calls free_value, unless it is NULL, on each value, and leaves an empty map. */
void idmap_clear(struct idmap *map, void (*free_value)(void *));
