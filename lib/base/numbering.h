/*
 * A numbering gives each distinct key a number, counting from 1, and keeps the keys in that order.
 * A key is a few 64-bit words without padding, and every call on one numbering gives the same size.
 * It takes about 8 bytes for each key beyond the key itself. A zeroed one is empty.
 */
#pragma once

#include <string.h>

#include "lib/base/idmap.h"

struct numbering {
	uint8_t *keys;
	uint32_t *slots; /* a number, or 0; the bits above it are its key's hash */
	uint32_t count;
	uint32_t capacity; /* of the slots: 0 or a power of two */
};

/* Returns the key that has a number. The pointer is good until a key is added. */
static inline const void *
numbering_key(const struct numbering *numbering, uint32_t number, size_t size)
{
	return numbering->keys + (number - 1) * size;
}

/* Hashes a key. */
static inline uint64_t
numbering_hash(const void *key, size_t size)
{
	uint64_t hash = 0;

	for (size_t at = 0; at < size; at += sizeof(hash)) {
		uint64_t word;

		memcpy(&word, (const uint8_t *)key + at, sizeof(word));
		hash = idmap_hash(hash + word);
	}
	return hash;
}

/* Returns a key's number, or 0. */
static inline uint32_t
numbering_find(const struct numbering *numbering, const void *key, size_t size)
{
	const uint32_t hash = (uint32_t)(numbering_hash(key, size) >> 32);
	const uint32_t mask = numbering->capacity - 1;

	for (uint32_t index = hash, slot;
	     numbering->capacity && (slot = numbering->slots[index & mask]); index++)
		if (!((slot ^ hash) & ~mask) &&
		    memcmp(numbering_key(numbering, slot & mask, size), key, size) == 0)
			return slot & mask;
	return 0;
}

/* Adds a key that is new. Call numbering_get() instead. */
uint32_t numbering_add(struct numbering *numbering, const void *key, size_t size);

/* Returns a key's number, or 0 if it is new and there are already `limit` keys. */
static inline uint32_t
numbering_get(struct numbering *numbering, const void *key, size_t size, uint32_t limit)
{
	const uint32_t number = numbering_find(numbering, key, size);

	return G_LIKELY(number) || numbering->count >= limit ? number
							     : numbering_add(numbering, key, size);
}

/* Frees all but the keys, once no more numbers will be asked for. */
void numbering_seal(struct numbering *numbering);
/* Frees the keys, and leaves an empty numbering. */
void numbering_clear(struct numbering *numbering);
