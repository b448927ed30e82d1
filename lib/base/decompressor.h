/* A deflate or zstd stream, unpacked piece by piece. All that comes before a cut is given. */
#pragma once

#include "lib/base/cursor.h"

/* zstd's own limit, of 128 MiB. */
#define USUAL_WINDOW_LOG 27

enum progress {
	PROGRESS_MORE,
	PROGRESS_END,	  /* of one stream; the next step starts another */
	PROGRESS_STARVED, /* nothing can be given without more bytes */
	PROGRESS_DAMAGED,
};

/* With zlib's header or gzip's. */
struct decompressor *decompressor_new_deflate(void);
struct decompressor *decompressor_new_zstd(int most_window_log);
/* It may be NULL. */
void decompressor_free(struct decompressor *decompressor);
/* Forgets the stream in hand. */
void decompressor_reset(struct decompressor *decompressor);

/* Takes from `packed`, and sets *made to the number of bytes given, whatever the result. */
enum progress decompressor_step(struct decompressor *decompressor, struct cursor *packed,
				void *into, size_t room, size_t *made);
