/* The compressed blocks of a version 7 file: two 32-bit sizes, packed and plain, then the data. */
#pragma once

#include "lib/input/input.h"

#define BLOCK_HEADER_SIZE 8

struct block {
	uint64_t offset; /* of its header */
	uint32_t packed, plain;
};

static inline uint64_t
block_end(struct block block)
{
	return block.offset + BLOCK_HEADER_SIZE + block.packed;
}

/* False if the file ends within the header. */
bool block_read(struct input *input, uint64_t offset, bool big_endian, struct block *block);

struct unpacker;

/* NULL unless the algorithm is "zstd" or "zlib". An unpacker serves one thread at a time. */
struct unpacker *unpacker_new(struct input *input, const char *algorithm);
void unpacker_free(struct unpacker *unpacker);
/* Fills `into` with block.plain bytes, a size that the caller has checked. False for damage. */
bool unpacker_run(struct unpacker *unpacker, struct block block, uint8_t *into);
