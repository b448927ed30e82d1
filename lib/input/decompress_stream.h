/* Reads a file or a pipe once, from front to back, and undoes any compression. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* This is far above any real trace. It stops a pipe that never ends. */
#define MAX_STREAM_SIZE (UINT64_C(1) << 40)

struct fd_range {
	int fd;
	/* If the file is seekable, `start` and `length` give the part to read. */
	bool seekable;
	uint64_t start, length;
};

typedef struct decompress_stream DecompressStream;

/* Opens a stream and detects its compression. The caller still owns the descriptor. */
struct decompress_stream *decompress_stream_open(struct fd_range file, GError **err);
/* Frees the stream, and leaves the descriptor open. */
void decompress_stream_close(struct decompress_stream *stream);

/* Tells whether the file is compressed. */
bool decompress_stream_is_compressed(const struct decompress_stream *stream);
/*
 * Reads up to `size` bytes. It returns fewer only at the end, and sets *fault if that came early.
 */
size_t decompress_stream_read(struct decompress_stream *stream, uint8_t *into, size_t size,
			      GError **fault);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DecompressStream, decompress_stream_close)
