/*
 * The records of `perf record -z`. The compressed records of a file hold one zstd stream between
 * them, and what comes out of it is cut at no particular place, so it goes to a scratch file.
 */
#pragma once

#include "lib/base/decompressor.h"
#include "lib/read/perf/data_file.h"

/* This starts zeroed. */
struct zstd_records {
	struct data_file *decompressed; /* the caller frees this */
	struct decompressor *stream;
	uint8_t *buffer;
	uint64_t compressed_size;
	const char *damage; /* after which nothing more can be unpacked */
};

/*
 * Decompresses one record into the scratch file, and fails only if that file does. `prefix` names
 * the source file in messages.
 */
bool zstd_records_add(struct zstd_records *zstd, struct cursor input, const char *prefix,
		      GError **err);
/* Frees everything but the scratch file. */
void zstd_records_clear(struct zstd_records *zstd);
