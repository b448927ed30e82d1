/*
 * Decompresses a deflate or zstd stream in steps. A truncated stream gives all the data before the
 * cut.
 */
#pragma once

#include "lib/base/cursor.h"

/* This is zstd's default limit on the window, 128 MiB. */
#define USUAL_WINDOW_LOG 27

enum progress {
	PROGRESS_MORE,
	PROGRESS_END,	  /* one stream has ended; the next step starts another */
	PROGRESS_STARVED, /* it needs more input */
	PROGRESS_DAMAGED,
};

/* Makes a decompressor for deflate with a zlib or gzip header. */
struct decompressor *decompressor_new_deflate(void);
/* Makes a zstd decompressor that refuses windows over 2^most_window_log bytes. */
struct decompressor *decompressor_new_zstd(int most_window_log);
/* Frees a decompressor, which may be NULL. */
void decompressor_free(struct decompressor *decompressor);
/* Discards the current stream, so that the next step starts a new one. */
void decompressor_reset(struct decompressor *decompressor);

/*
 * Decompresses bytes from `packed`. It sets *made to the size of the output, whatever the result.
 */
enum progress decompressor_step(struct decompressor *decompressor, struct cursor *packed,
				void *into, size_t room, size_t *made);

/* Whether a byte may follow compressed data. Tapes add zeros, and editors and shells a newline. */
static inline bool
decompressor_is_padding(uint8_t byte)
{
	return !byte || g_ascii_isspace(byte);
}
