#include "lib/base/numbering.h"

#define FIRST_CAPACITY 256

/* At most three quarters of the slots are used. */
static uint32_t
room_in(uint32_t capacity)
{
	return capacity / 4 * 3;
}

static void
fill_slot(const struct numbering *numbering, uint32_t number, size_t size)
{
	const uint32_t hash =
		(uint32_t)(numbering_hash(numbering_key(numbering, number, size), size) >> 32);
	const uint32_t mask = numbering->capacity - 1;
	uint32_t index = hash;

	while (numbering->slots[index & mask])
		index++;
	numbering->slots[index & mask] = (hash & ~mask) | number;
}

static void
grow(struct numbering *numbering, size_t size)
{
	numbering->capacity = MAX(2 * numbering->capacity, FIRST_CAPACITY);
	g_free(numbering->slots);
	numbering->keys = g_realloc_n(numbering->keys, room_in(numbering->capacity), size);
	numbering->slots = g_new0(uint32_t, numbering->capacity);
	for (uint32_t number = 1; number <= numbering->count; number++)
		fill_slot(numbering, number, size);
}

uint32_t
numbering_add(struct numbering *numbering, const void *key, size_t size)
{
	if (numbering->count == room_in(numbering->capacity))
		grow(numbering, size);
	memcpy(numbering->keys + numbering->count * size, key, size);
	fill_slot(numbering, ++numbering->count, size);
	return numbering->count;
}

void
numbering_seal(struct numbering *numbering)
{
	g_clear_pointer(&numbering->slots, g_free);
}

void
numbering_clear(struct numbering *numbering)
{
	g_free(numbering->keys);
	g_free(numbering->slots);
	*numbering = (struct numbering){ 0 };
}
