/*
 * Reads the compressed blocks of a version 7 file. Each has two 32-bit sizes, packed and plain, and
 * then its data.
 */
#pragma once

#include "lib/input/input.h"

#define BLOCK_HEADER_SIZE 8

struct block {
	uint64_t offset; /* where its header is */
	uint32_t packed, plain;
};

/* Returns the file offset just past a block. */
static inline uint64_t
block_end(struct block block)
{
	return block.offset + BLOCK_HEADER_SIZE + block.packed;
}

/* Reads a block's header. It returns false if the file ends within it. */
bool block_read(struct input *input, uint64_t offset, bool big_endian, struct block *block);

struct unpacker;

/* Makes an unpacker for "zstd" or "zlib", or else returns NULL. It serves one thread at a time. */
struct unpacker *unpacker_new(struct input *input, const char *algorithm);
/* Frees an unpacker. */
void unpacker_free(struct unpacker *unpacker);
/*
 * Decompresses block.plain bytes, a size that the caller has checked. It returns false for damage.
 */
bool unpacker_run(struct unpacker *unpacker, struct block block, uint8_t *into);
