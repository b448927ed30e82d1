#include "lib/read/perfetto/pbfile.h"

#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "lib/base/file.h"

#define PIECE_BYTES (64 * 1024)
/* Perfetto packs a few MiB at most into one packet. */
#define MAX_UNPACKED_MIB 1024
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
	*file = (struct pbfile){ .input = input, .scratch = -1, .scratch_end = SCRATCH_PLACE };
}

void
pbfile_clear(struct pbfile *file)
{
	if (file->scratch >= 0)
		close(file->scratch);
	g_clear_error(&file->fault);
	ZSTD_freeDCtx(file->zstd);
}

size_t
pbfile_read(struct pbfile *file, uint64_t place, void *into, size_t size)
{
	if (place < SCRATCH_PLACE)
		return input_read(file->input, place, into, size);
	if (file->fault || place >= file->scratch_end)
		return 0;
	size = MIN(size, file->scratch_end - place);
	return scratch_read(file->scratch, place - SCRATCH_PLACE, into, size, &file->fault) ? size
											    : 0;
}

uint64_t
pbfile_keep(struct pbfile *file, const void *bytes, size_t size)
{
	if (!file->fault && file->scratch < 0)
		file->scratch = scratch_open(&file->fault);
	if (!file->fault)
		scratch_write(file->scratch, bytes, size, &file->fault);
	file->scratch_end += size;
	return file->scratch_end - size;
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
start_zstd(struct pbfile *file)
{
	if (!file->zstd)
		file->zstd = ZSTD_createDCtx();
	ZSTD_DCtx_reset(file->zstd, ZSTD_reset_session_only);
	ZSTD_DCtx_setParameter(file->zstd, ZSTD_d_windowLogMax, MAX_ZSTD_WINDOW_LOG);
}

const char *
pbfile_unpack(struct pbfile *file, struct places packed, bool is_zstd, struct places *plain)
{
	uint8_t in[PIECE_BYTES], out[PIECE_BYTES];
	z_stream stream = { 0 };
	enum progress progress = UNPACK_MORE;

	if (is_zstd)
		start_zstd(file);
	else
		inflateInit2(&stream, MAX_WBITS + ZLIB_OR_GZIP);
	plain->begin = plain->end = file->scratch_end;
	while (progress == UNPACK_MORE && plain->end - plain->begin <= MAX_UNPACKED_MIB << 20) {
		if (!stream.avail_in) {
			stream.next_in = in;
			stream.avail_in = (unsigned)pbfile_read(
				file, packed.begin, in, MIN(sizeof(in), packed.end - packed.begin));
			packed.begin += stream.avail_in;
		}
		stream.next_out = out;
		stream.avail_out = sizeof(out);
		progress = is_zstd ? step_zstd(file->zstd, &stream) : step_zlib(&stream);
		pbfile_keep(file, out, sizeof(out) - stream.avail_out);
		plain->end = file->scratch_end;
	}
	if (!is_zstd)
		inflateEnd(&stream);
	if (progress == UNPACK_MORE)
		return "a compressed packet holds over " G_STRINGIFY(MAX_UNPACKED_MIB) " MiB";
	return progress == UNPACK_DONE ? NULL : "a compressed packet is damaged";
}
