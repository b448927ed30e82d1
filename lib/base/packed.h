/*
 * A packed array stores numbers in few bits, and only grows. Each block holds offsets from its
 * minimum, in as many bits as the largest offset needs. A zeroed array is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/base/wide.h"

#define PACKED_BLOCK 256

struct packed_block {
	uint64_t least;
	uint64_t *words; /* one more than needed; NULL if `bits` is 0 */
	unsigned bits;
};

struct packed {
	size_t count;
	struct packed_block *blocks;
	uint64_t recent[PACKED_BLOCK]; /* the numbers that do not yet fill a block */
};

/* Packs `recent` into a block. Only packed_add() calls it. */
void packed_seal_block(struct packed *packed);
/* Frees the array's memory. */
void packed_clear(struct packed *packed);

/* Appends a number. */
static inline void
packed_add(struct packed *packed, uint64_t number)
{
	packed->recent[packed->count++ % PACKED_BLOCK] = number;
	if (packed->count % PACKED_BLOCK == 0)
		packed_seal_block(packed);
}

/* Returns the number at an index. */
static inline uint64_t
packed_get(const struct packed *packed, size_t index)
{
	if (index / PACKED_BLOCK == packed->count / PACKED_BLOCK)
		return packed->recent[index % PACKED_BLOCK];

	const struct packed_block *block = &packed->blocks[index / PACKED_BLOCK];

	if (!block->bits)
		return block->least;

	const size_t at = index % PACKED_BLOCK * block->bits;
	const struct wide both = { block->words[at / 64 + 1], block->words[at / 64] };

	return block->least + (wide_shift(both, at % 64) & UINT64_MAX >> (64 - block->bits));
}
