#include "lib/base/packed.h"

#include <glib.h>

#include "lib/base/wide.h"

static struct packed_block
pack(const uint64_t numbers[PACKED_BLOCK])
{
	uint64_t least = UINT64_MAX, most = 0;

	for (size_t i = 0; i < PACKED_BLOCK; i++) {
		least = MIN(least, numbers[i]);
		most = MAX(most, numbers[i]);
	}
	if (least == most)
		return (struct packed_block){ .least = least };

	const unsigned bits = 64 - (unsigned)__builtin_clzll(most - least);
	uint64_t *words = g_new0(uint64_t, PACKED_BLOCK / 64 * bits + 1);

	for (size_t i = 0, at = 0; i < PACKED_BLOCK; i++, at += bits) {
		const struct wide both = wide_multiply(numbers[i] - least, UINT64_C(1) << at % 64);

		words[at / 64] |= both.low;
		words[at / 64 + 1] = both.high;
	}
	return (struct packed_block){ least, words, bits };
}

void
packed_seal_block(struct packed *packed)
{
	const size_t blocks = packed->count / PACKED_BLOCK;

	/* The room doubles at each power of two. */
	if ((blocks & (blocks - 1)) == 0)
		packed->blocks = g_renew(struct packed_block, packed->blocks, 2 * blocks);
	packed->blocks[blocks - 1] = pack(packed->recent);
}

void
packed_clear(struct packed *packed)
{
	for (size_t i = 0; i < packed->count / PACKED_BLOCK; i++)
		g_free(packed->blocks[i].words);
	g_clear_pointer(&packed->blocks, g_free);
	packed->count = 0;
}
