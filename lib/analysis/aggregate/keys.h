/* Dense numbers for values too wide for an agg_map's key. A zeroed struct keys is empty. */
#pragma once

#include <glib.h>

#include "lib/analysis/aggregate/interrupt_names.h"
#include "lib/base/idmap.h"

struct keys {
	struct idmap numbers; /* each plus 1 */
	GArray *values;	      /* of uint64_t */
};

/* Numbers a value that has no key yet. */
uint32_t keys_add(struct keys *keys, uint64_t value);
/* Frees the memory, and forgets every key. */
void keys_clear(struct keys *keys);

/* Returns a value's key. A new value gets the next number, from 0. */
static inline uint32_t
key_of_value(struct keys *keys, uint64_t value)
{
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(&keys->numbers, value));

	return known ? known - 1 : keys_add(keys, value);
}

/* Counts the keys. */
static inline size_t
keys_count(const struct keys *keys)
{
	return keys->numbers.count;
}

/* Returns the value that a key stands for. */
static inline uint64_t
value_of_key(const struct keys *keys, uint32_t key)
{
	return g_array_index(keys->values, uint64_t, key);
}

typedef struct keys Keys;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keys, keys_clear)
