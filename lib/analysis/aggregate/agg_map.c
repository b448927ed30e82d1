#include "lib/analysis/aggregate/agg_map.h"

#define MAX_ENTRIES 1000000
#define FIRST_CAPACITY 256
#define SPARSE_CAPACITY 65536

/* A second probe is a mispredicted branch, so the table is very sparse while that is cheap. */
static bool
is_crowded(const struct agg_map *agg_map)
{
	return agg_map->entries->len >=
	       agg_map->capacity / (agg_map->capacity < SPARSE_CAPACITY ? 16 : 2);
}

static void
grow(struct agg_map *agg_map)
{
	g_free(agg_map->positions);
	agg_map->capacity = MAX(2 * agg_map->capacity, FIRST_CAPACITY);
	agg_map->positions = g_new0(uint32_t, agg_map->capacity);
	for (uint32_t position = 0; position < agg_map->entries->len; position++) {
		const struct agg_entry *entry = agg_map_at(agg_map, position);

		*agg_map_slot(agg_map, entry->subject, entry->key, entry->address) = position + 1;
	}
}

void
agg_map_include(struct agg_map *agg_map, uint32_t subject)
{
	if (!agg_map->has_entry)
		agg_map->has_entry = g_array_new(FALSE, TRUE, sizeof(bool));
	if (subject >= agg_map->has_entry->len)
		g_array_set_size(agg_map->has_entry, subject + 1);
	g_array_index(agg_map->has_entry, bool, subject) = true;
}

void
agg_map_include_all(struct agg_map *agg_map)
{
	for (size_t i = 0; agg_map->entries && i < agg_map->entries->len; i++)
		agg_map_include(agg_map, agg_map_at(agg_map, i)->subject);
}

void
agg_map_spill(struct agg_map *agg_map)
{
	/* The hash table goes first, to leave its memory to the sort. */
	g_clear_pointer(&agg_map->positions, g_free);
	agg_map->capacity = 0;
	agg_map_include_all(agg_map);
	if (!agg_map->spilled)
		agg_map->spilled = extsort_new(sizeof(struct spilled_entry), NULL);
	for (size_t i = 0; i < agg_map->entries->len; i++) {
		const struct agg_entry *entry = agg_map_at(agg_map, i);
		const struct spilled_entry record = { entry->address, agg_map->spilled_count++,
						      *entry };

		extsort_add(agg_map->spilled, &record, sizeof(record));
	}
	g_clear_pointer(&agg_map->entries, g_array_unref);
}

struct agg_entry *
agg_map_open(struct agg_map *agg_map, uint32_t subject, uint32_t key, uint64_t address)
{
	const struct agg_entry entry = { .subject = subject, .key = key, .address = address };

	if (agg_map->entries && agg_map->entries->len == MAX_ENTRIES)
		agg_map_spill(agg_map);
	if (!agg_map->entries)
		agg_map->entries = g_array_new(FALSE, FALSE, sizeof(struct agg_entry));
	if (is_crowded(agg_map))
		grow(agg_map);
	g_array_append_val(agg_map->entries, entry);
	*agg_map_slot(agg_map, subject, key, address) = agg_map->entries->len;
	return agg_map_at(agg_map, agg_map->entries->len - 1);
}

void
agg_map_clear(struct agg_map *agg_map)
{

	g_free(agg_map->positions);
	g_clear_pointer(&agg_map->entries, g_array_unref);
	g_clear_pointer(&agg_map->spilled, extsort_free);
	g_clear_pointer(&agg_map->has_entry, g_array_unref);
	*agg_map = (struct agg_map){ 0 };
}
