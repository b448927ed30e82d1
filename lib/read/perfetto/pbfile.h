/*
 * The bytes of a trace's packets. Compressed ones are unpacked once, into scratch files: one for
 * each lane of a relay, and one more. A place is an offset, below the number of its file; the input
 * is number 0.
 */
#pragma once

#include "lib/base/pipeline.h"
#include "lib/input/input.h"
#include "lib/read/perfetto/wire.h"

#define WINDOW_BYTES 1024

struct places {
	uint64_t begin, end;
};

struct scratch {
	int fd; /* -1 until it is needed */
	struct places places;
	GError *fault;
	struct decompressor *deflate, *zstd; /* NULL until they are needed */
};

struct pbfile {
	struct input *input;
	struct scratch scratches[PIPELINE_MAX_WORKERS + 1];
	uint64_t window_place;
	size_t window_size;
	uint8_t window[WINDOW_BYTES];
};

void pbfile_init(struct pbfile *file, struct input *input);
void pbfile_clear(struct pbfile *file);
/* Why a scratch file failed, or NULL. */
const GError *pbfile_fault(const struct pbfile *file);

/* Short only at the end. */
size_t pbfile_read(struct pbfile *file, uint64_t place, void *into, size_t size);
/* Gives the place of the copy. */
uint64_t pbfile_keep(struct pbfile *file, const void *bytes, size_t size);

/*
 * Reads the head of the field at the start of `rest`, and moves that past the field. `inside` gets
 * its bytes, which may run past rest->end. False at the end, and for damage, which leaves `rest`.
 */
bool pbfile_field(struct pbfile *file, struct places *rest, struct wire_field *field,
		  struct places *inside);
/* The value of the first field with this key. */
bool pbfile_find(struct pbfile *file, struct places message, uint64_t key, uint64_t *value);

/* Unpacks as much of the input as it can, beside other lanes. NULL, or what is wrong. */
const char *pbfile_unpack(struct pbfile *file, unsigned lane, struct places packed, bool is_zstd,
			  struct places *plain);
