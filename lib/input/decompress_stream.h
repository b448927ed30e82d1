/* The bytes of a file or a pipe, once from front to back, with any compression undone. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Far above any real trace; it stops a pipe that has no end. */
#define MAX_DECOMPRESS_STREAM_SIZE (UINT64_C(1) << 40)

struct outlet {
	int fd;
	/* If the file can be read at any offset: the part of it that is meant. */
	bool seekable;
	uint64_t start, length;
};

typedef struct decompress_stream DecompressStream;

/* The descriptor stays the caller's. */
struct decompress_stream *decompress_stream_open(struct outlet outlet, GError **err);
void decompress_stream_close(struct decompress_stream *decompress_stream);

bool decompress_stream_is_compressed(const struct decompress_stream *decompress_stream);
/* Short only at the end, and sets *fault if that came early. */
size_t decompress_stream_read(struct decompress_stream *decompress_stream, uint8_t *into,
			      size_t size, GError **fault);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DecompressStream, decompress_stream_close)
