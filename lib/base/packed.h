/*
 * An array of numbers that only grows, in few bits. Each block of them is kept as distances from
 * its least, in as many bits as the greatest distance needs: none, if all are the same. All zeros
 * is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PACKED_BLOCK 256

struct packed_block {
	uint64_t least;
	uint64_t *words; /* with one to spare; NULL if `bits` is 0 */
	unsigned bits;
};

struct packed {
	size_t count;
	struct packed_block *blocks;
	uint64_t recent[PACKED_BLOCK]; /* those that do not yet fill a block */
};

void packed_seal_block(struct packed *packed);
void packed_clear(struct packed *packed);

static inline void
packed_add(struct packed *packed, uint64_t number)
{
	packed->recent[packed->count++ % PACKED_BLOCK] = number;
	if (packed->count % PACKED_BLOCK == 0)
		packed_seal_block(packed);
}

static inline uint64_t
packed_get(const struct packed *packed, size_t index)
{
	if (index / PACKED_BLOCK == packed->count / PACKED_BLOCK)
		return packed->recent[index % PACKED_BLOCK];

	const struct packed_block *block = &packed->blocks[index / PACKED_BLOCK];

	if (!block->bits)
		return block->least;

	const size_t at = index % PACKED_BLOCK * block->bits;
	const __uint128_t both =
		(__uint128_t)block->words[at / 64 + 1] << 64 | block->words[at / 64];

	return block->least + ((uint64_t)(both >> at % 64) & UINT64_MAX >> (64 - block->bits));
}
