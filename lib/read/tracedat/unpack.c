#include "lib/read/tracedat/unpack.h"

#include <zlib.h>
#include <zstd.h>

struct unpacker {
	struct input *input;
	ZSTD_DCtx *zstd; /* NULL for zlib */
	GByteArray *packed;
};

bool
block_read(struct input *input, uint64_t offset, bool big_endian, struct block *block)
{
	uint8_t bytes[BLOCK_HEADER_SIZE];
	struct cursor c =
		cursor_over(bytes, input_read(input, offset, bytes, sizeof(bytes)), big_endian);

	block->offset = offset;
	block->packed = cursor_u32(&c);
	block->plain = cursor_u32(&c);
	return !c.overrun;
}

struct unpacker *
unpacker_new(struct input *input, const char *algorithm)
{
	const bool is_zstd = strcmp(algorithm, "zstd") == 0;

	if (!is_zstd && strcmp(algorithm, "zlib") != 0)
		return NULL;

	const struct unpacker unpacker = { input, is_zstd ? ZSTD_createDCtx() : NULL,
					   g_byte_array_new() };

	return g_memdup2(&unpacker, sizeof(unpacker));
}

void
unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	ZSTD_freeDCtx(unpacker->zstd);
	g_byte_array_unref(unpacker->packed);
	g_free(unpacker);
}

bool
unpacker_run(struct unpacker *unpacker, struct block block, uint8_t *into)
{
	/* Neither algorithm makes anything much larger. */
	if (!block.packed || block.packed > 2 * (uint64_t)block.plain + 1024)
		return false;

	uint8_t *packed = g_byte_array_set_size(unpacker->packed, block.packed)->data;
	uLongf size = block.plain;

	if (input_read(unpacker->input, block.offset + BLOCK_HEADER_SIZE, packed, block.packed) !=
	    block.packed)
		return false;
	if (unpacker->zstd)
		return ZSTD_decompressDCtx(unpacker->zstd, into, size, packed, block.packed) ==
		       size;
	return uncompress(into, &size, packed, block.packed) == Z_OK && size == block.plain;
}
