#include "lib/analysis/aggregate/agg_map.h"

#define MAX_ENTRIES 1000000
#define FIRST_CAPACITY 256
#define SPARSE_CAPACITY 65536

/* A second probe is a mispredicted branch, so the table is very sparse while that is cheap. */
static bool
is_crowded(const struct agg_map *map)
{
	return map->entries->len >= map->capacity / (map->capacity < SPARSE_CAPACITY ? 16 : 2);
}

static void
grow(struct agg_map *map)
{
	g_free(map->positions);
	map->capacity = MAX(2 * map->capacity, FIRST_CAPACITY);
	map->positions = g_new0(uint32_t, map->capacity);
	for (uint32_t position = 0; position < map->entries->len; position++) {
		const struct agg_entry *entry = agg_map_at(map, position);

		*agg_map_slot(map, entry->subject, entry->key, entry->address) = position + 1;
	}
}

void
agg_map_include(struct agg_map *map, uint32_t subject)
{
	if (!map->has_entry)
		map->has_entry = g_array_new(FALSE, TRUE, sizeof(bool));
	if (subject >= map->has_entry->len)
		g_array_set_size(map->has_entry, subject + 1);
	g_array_index(map->has_entry, bool, subject) = true;
}

void
agg_map_include_all(struct agg_map *map)
{
	for (size_t i = 0; map->entries && i < map->entries->len; i++)
		agg_map_include(map, agg_map_at(map, i)->subject);
}

void
agg_map_spill(struct agg_map *map)
{
	/* The hash table goes first, to leave its memory to the sort. */
	g_clear_pointer(&map->positions, g_free);
	map->capacity = 0;
	agg_map_include_all(map);
	if (!map->spilled)
		map->spilled = extsort_new(sizeof(struct spilled_entry), NULL);
	for (size_t i = 0; i < map->entries->len; i++) {
		const struct agg_entry *entry = agg_map_at(map, i);
		const struct spilled_entry record = { entry->address, map->spilled_count++,
						      *entry };

		extsort_add(map->spilled, &record, sizeof(record));
	}
	g_clear_pointer(&map->entries, g_array_unref);
}

struct agg_entry *
agg_map_open(struct agg_map *map, uint32_t subject, uint32_t key, uint64_t address)
{
	const struct agg_entry entry = { .subject = subject, .key = key, .address = address };

	if (map->entries && map->entries->len == MAX_ENTRIES)
		agg_map_spill(map);
	if (!map->entries)
		map->entries = g_array_new(FALSE, FALSE, sizeof(struct agg_entry));
	if (is_crowded(map))
		grow(map);
	g_array_append_val(map->entries, entry);
	*agg_map_slot(map, subject, key, address) = map->entries->len;
	return agg_map_at(map, map->entries->len - 1);
}

void
agg_map_clear(struct agg_map *map)
{

	g_free(map->positions);
	g_clear_pointer(&map->entries, g_array_unref);
	g_clear_pointer(&map->spilled, extsort_free);
	g_clear_pointer(&map->has_entry, g_array_unref);
	*map = (struct agg_map){ 0 };
}
