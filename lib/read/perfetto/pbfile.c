#include "lib/read/perfetto/pbfile.h"

#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "lib/base/file.h"
#include "lib/base/ratio.h"

#define OFFSET_BITS 58
#define PIECE_BYTES (64 * 1024)
#define MAX_ZSTD_WINDOW_LOG 25
#define ZLIB_OR_GZIP 32

enum progress {
	UNPACK_MORE,
	UNPACK_DONE,
	UNPACK_DAMAGED,
};

void
pbfile_init(struct pbfile *file, struct input *input)
{
	*file = (struct pbfile){ .input = input };
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++) {
		const uint64_t first = (uint64_t)(i + 1) << OFFSET_BITS;

		file->scratches[i] = (struct scratch){ .fd = -1, .places = { first, first } };
	}
}

void
pbfile_clear(struct pbfile *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++) {
		struct scratch *scratch = &file->scratches[i];

		if (scratch->fd >= 0)
			close(scratch->fd);
		g_clear_error(&scratch->fault);
		ZSTD_freeDCtx(scratch->zstd);
	}
}

const GError *
pbfile_fault(const struct pbfile *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++)
		if (file->scratches[i].fault)
			return file->scratches[i].fault;
	return NULL;
}

size_t
pbfile_read(struct pbfile *file, uint64_t place, void *into, size_t size)
{
	if (!(place >> OFFSET_BITS))
		return input_read(file->input, place, into, size);

	struct scratch *scratch = &file->scratches[(place >> OFFSET_BITS) - 1];

	if (scratch->fault || place >= scratch->places.end)
		return 0;
	size = MIN(size, scratch->places.end - place);
	return scratch_read(scratch->fd, place - scratch->places.begin, into, size, &scratch->fault)
		       ? size
		       : 0;
}

static uint64_t
append(struct scratch *scratch, const void *bytes, size_t size)
{
	if (!scratch->fault && scratch->fd < 0)
		scratch->fd = scratch_open(&scratch->fault);
	if (!scratch->fault)
		scratch_write(scratch->fd, bytes, size, &scratch->fault);
	scratch->places.end += size;
	return scratch->places.end - size;
}

uint64_t
pbfile_keep(struct pbfile *file, const void *bytes, size_t size)
{
	return append(&file->scratches[RELAY_MAX_LANES], bytes, size);
}

bool
pbfile_field(struct pbfile *file, struct places *rest, struct wire_field *field,
	     struct places *inside)
{
	if (rest->begin >= rest->end)
		return false;

	const size_t wanted = MIN(WIRE_HEAD_BYTES, rest->end - rest->begin);

	if (rest->begin < file->window_place ||
	    rest->begin + wanted > file->window_place + file->window_size) {
		file->window_place = rest->begin;
		file->window_size = pbfile_read(file, rest->begin, file->window, WINDOW_BYTES);
	}

	const size_t at = rest->begin - file->window_place;
	struct cursor c =
		cursor_over(file->window + at, MIN(wanted, file->window_size - at), false);

	if (!wire_head(&c, field) || (wire_has_bytes(field) && field->value > UINT32_MAX))
		return false;
	inside->begin = rest->begin + c.offset;
	rest->begin = inside->end = inside->begin + (wire_has_bytes(field) ? field->value : 0);
	return true;
}

bool
pbfile_find(struct pbfile *file, struct places message, uint64_t key, uint64_t *value)
{
	struct places inside;

	for (struct wire_field field; pbfile_field(file, &message, &field, &inside);) {
		if (field.key == key) {
			*value = field.value;
			return true;
		}
	}
	return false;
}

/* Both take and fill what the zlib stream points at. */
static enum progress
step_zlib(z_stream *stream)
{
	const int status = inflate(stream, Z_NO_FLUSH);

	return status == Z_STREAM_END ? UNPACK_DONE : status == Z_OK ? UNPACK_MORE : UNPACK_DAMAGED;
}

static enum progress
step_zstd(ZSTD_DCtx *zstd, z_stream *stream)
{
	ZSTD_inBuffer in = { stream->next_in, stream->avail_in, 0 };
	ZSTD_outBuffer out = { stream->next_out, stream->avail_out, 0 };
	const size_t status = ZSTD_decompressStream(zstd, &out, &in);

	stream->next_in += in.pos;
	stream->avail_in -= (unsigned)in.pos;
	stream->avail_out -= (unsigned)out.pos;
	if (ZSTD_isError(status) || (status && !in.pos && !out.pos))
		return UNPACK_DAMAGED;
	return status ? UNPACK_MORE : UNPACK_DONE;
}

static void
start_zstd(struct scratch *scratch)
{
	if (!scratch->zstd)
		scratch->zstd = ZSTD_createDCtx();
	ZSTD_DCtx_reset(scratch->zstd, ZSTD_reset_session_only);
	ZSTD_DCtx_setParameter(scratch->zstd, ZSTD_d_windowLogMax, MAX_ZSTD_WINDOW_LOG);
}

const char *
pbfile_unpack(struct pbfile *file, unsigned lane, struct places packed, bool is_zstd,
	      struct places *plain)
{
	struct scratch *scratch = &file->scratches[lane];
	uint8_t in[PIECE_BYTES], out[PIECE_BYTES];
	const uint64_t size = packed.end - packed.begin;
	z_stream stream = { 0 };
	enum progress progress = UNPACK_MORE;

	if (is_zstd)
		start_zstd(scratch);
	else
		inflateInit2(&stream, MAX_WBITS + ZLIB_OR_GZIP);
	plain->begin = plain->end = scratch->places.end;
	while (progress == UNPACK_MORE && within_ratio(size, plain->end - plain->begin, 0)) {
		if (!stream.avail_in) {
			stream.next_in = in;
			stream.avail_in = (unsigned)pbfile_read(
				file, packed.begin, in, MIN(sizeof(in), packed.end - packed.begin));
			packed.begin += stream.avail_in;
		}
		stream.next_out = out;
		stream.avail_out = sizeof(out);
		progress = is_zstd ? step_zstd(scratch->zstd, &stream) : step_zlib(&stream);
		append(scratch, out, sizeof(out) - stream.avail_out);
		plain->end = scratch->places.end;
	}
	if (!is_zstd)
		inflateEnd(&stream);
	if (progress == UNPACK_MORE)
		return "a packet " OVER_RATIO;
	return progress == UNPACK_DONE ? NULL : "a compressed packet is damaged";
}
