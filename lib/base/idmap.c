#include "lib/base/idmap.h"

#define FIRST_CAPACITY 256
#define SPARSE_CAPACITY 16384

static void
grow(struct idmap *map)
{
	const struct idmap old = *map;

	map->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
	map->shift = (unsigned)__builtin_clzll(map->capacity) + 1;
	map->slots = g_new0(struct idmap_slot, map->capacity);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*idmap_slot(map, old.slots[i].key) = old.slots[i];
	g_free(old.slots);
}

void
idmap_set(struct idmap *map, uint64_t key, void *value)
{
	/* A second probe is a mispredicted branch, so a map is very sparse while that is cheap. */
	if (map->count >=
	    (map->capacity < SPARSE_CAPACITY ? map->capacity / 16 : map->capacity / 8 * 5))
		grow(map);

	struct idmap_slot *slot = idmap_slot(map, key);

	map->count += !slot->value;
	*slot = (struct idmap_slot){ key, value };
}

void
idmap_clear(struct idmap *map, void (*free_value)(void *))
{
	for (size_t i = 0; free_value && i < map->capacity; i++)
		if (map->slots[i].value)
			free_value(map->slots[i].value);
	g_free(map->slots);
	*map = (struct idmap){ 0 };
}
