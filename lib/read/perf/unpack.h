/*
 * The records of `perf record -z`. The compressed records of a file hold one zstd stream between
 * them, and what comes out of it is cut at no particular place, so it goes to a scratch file.
 */
#pragma once

#include "lib/base/decompressor.h"
#include "lib/read/perf/volume.h"

/* All zeros has unpacked nothing. */
struct unpacker {
	struct volume *unpacked; /* the caller's to free */
	struct decompressor *stream;
	uint8_t *piece;
	uint64_t packed_size;
	const char *damage; /* after which nothing more can be unpacked */
};

/* Fails only if the scratch file does. `place` is that of the file that `packed` is in. */
bool unpacker_add(struct unpacker *unpacker, struct cursor packed, const char *place, GError **err);
void unpacker_clear(struct unpacker *unpacker);
