/*
 * The bytes of a trace's packets. Compressed ones are unpacked once, into a scratch file, whose
 * bytes are at places from SCRATCH_PLACE on; places below that are offsets in the input.
 */
#pragma once

#include "lib/read/perfetto/wire.h"
#include "lib/trace/input.h"

#define SCRATCH_PLACE (UINT64_C(1) << 62)
#define WINDOW_BYTES 1024

struct places {
	uint64_t begin, end;
};

struct pbfile {
	struct input *input;
	int scratch; /* -1 until it is needed */
	uint64_t scratch_end;
	GError *fault; /* of the scratch file */
	uint64_t window_place;
	size_t window_size;
	uint8_t window[WINDOW_BYTES];
	struct ZSTD_DCtx_s *zstd;
};

void pbfile_init(struct pbfile *file, struct input *input);
void pbfile_clear(struct pbfile *file);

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

/* Unpacks as much as it can. NULL, or what is wrong. */
const char *pbfile_unpack(struct pbfile *file, struct places packed, bool is_zstd,
			  struct places *plain);
