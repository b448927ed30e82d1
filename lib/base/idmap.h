/*
 * An idmap is a flat hash table from 64-bit keys to pointers. It serves lookups made for every
 * event, where GHashTable's calls would cost more than the rest of the work. A zeroed one is empty.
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
	unsigned shift;		/* 64 - log2(capacity) */
};

/* Hashes a key. The highest bits of the result are the best mixed. */
static inline uint64_t
idmap_hash(uint64_t key)
{
	/* It multiplies twice, since one product clusters evenly spaced keys such as addresses. */
	const uint64_t mixed = key * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

/* Returns the slot where the search for a key starts. The map must not be empty. */
static inline struct idmap_slot *
idmap_home(const struct idmap *map, uint64_t key)
{
	return &map->slots[idmap_hash(key) >> map->shift];
}

/* Returns the key's slot, or the free slot where it would go. The map must not be empty. */
static inline struct idmap_slot *
idmap_slot(const struct idmap *map, uint64_t key)
{
	struct idmap_slot *slot = idmap_home(map, key);

	while (G_UNLIKELY(slot->key != key && slot->value))
		slot = slot + 1 < map->slots + map->capacity ? slot + 1 : map->slots;
	return slot;
}

/* Returns the key's value, or NULL. */
static inline void *
idmap_get(const struct idmap *map, uint64_t key)
{
	return map->capacity ? idmap_slot(map, key)->value : NULL;
}

/*
 * Looks only in the key's first slot, without a branch, so it may miss. The map must not be empty.
 */
static inline void *
idmap_peek(const struct idmap *map, uint64_t key)
{
	const struct idmap_slot slot = *idmap_home(map, key);

	return __builtin_expect_with_probability(slot.key == key, 1, 0.5) ? slot.value : NULL;
}

/* Sets the key's value, which must not be NULL. */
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
