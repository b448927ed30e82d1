/*
 * Reads the bytes of a trace's packets. Compressed packets are decompressed once, into scratch
 * files: one for each pipeline worker, and one more for the index. A position is an offset with the
 * number of its file in the top bits; the input is number 0.
 */
#pragma once

#include "lib/base/pipeline.h"
#include "lib/input/input.h"
#include "lib/read/perfetto/wire.h"

#define WINDOW_BYTES 1024

struct byte_range {
	uint64_t begin, end;
};

struct scratch {
	int fd; /* -1 until it is needed */
	struct byte_range range;
	GError *fault;
	struct decompressor *deflate, *zstd; /* NULL until they are needed */
};

struct packet_file {
	struct input *input;
	struct scratch scratches[PIPELINE_MAX_WORKERS + 1];
	uint64_t window_position;
	size_t window_size;
	uint8_t window[WINDOW_BYTES];
};

/* Starts reading an input, which the caller still owns. */
void packet_file_init(struct packet_file *file, struct input *input);
/* Closes the scratch files. */
void packet_file_clear(struct packet_file *file);
/* Returns why a scratch file failed, or NULL. */
const GError *packet_file_fault(const struct packet_file *file);

/* Reads bytes and returns their number, which is short only at the end. */
size_t packet_file_read(struct packet_file *file, uint64_t position, void *into, size_t size);
/* Reads bytes into a buffer, which grows to hold them, and returns a cursor over them. */
struct cursor packet_file_load(struct packet_file *file, GByteArray *bytes, uint64_t position,
			       size_t size);
/* Copies bytes to a scratch file, and returns their position. */
uint64_t packet_file_keep(struct packet_file *file, const void *bytes, size_t size);

/*
 * Reads the head of the field at the start of `rest`, and moves `rest` past the field. `inside`
 * gets its bytes, which may run past rest->end. Returns false, without moving, at the end or on
 * damage.
 */
bool packet_file_field(struct packet_file *file, struct byte_range *rest, struct wire_field *field,
		       struct byte_range *inside);
/* Finds the value of the first field with this key. Returns false if there is none. */
bool packet_file_find(struct packet_file *file, struct byte_range message, uint64_t key,
		      uint64_t *value);

/*
 * Decompresses as much of a packet as it can into the worker's scratch file, while other workers do
 * likewise. Returns NULL, or else what is wrong.
 */
const char *packet_file_decompress(struct packet_file *file, unsigned worker,
				   struct byte_range packed, bool is_zstd,
				   struct byte_range *plain);
