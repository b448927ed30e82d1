#include "lib/base/decompressor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define ZLIB_OR_GZIP 32

struct decompressor {
	ZSTD_DCtx *zstd; /* NULL for deflate */
	z_stream zlib;
};

struct decompressor *
decompressor_new_deflate(void)
{
	struct decompressor *decompressor = g_new0(struct decompressor, 1);

	inflateInit2(&decompressor->zlib, MAX_WBITS + ZLIB_OR_GZIP);
	return decompressor;
}

struct decompressor *
decompressor_new_zstd(int most_window_log)
{
	struct decompressor *decompressor = g_new0(struct decompressor, 1);

	decompressor->zstd = ZSTD_createDCtx();
	ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, most_window_log);
	return decompressor;
}

void
decompressor_free(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	if (decompressor->zstd)
		ZSTD_freeDCtx(decompressor->zstd);
	else
		inflateEnd(&decompressor->zlib);
	g_free(decompressor);
}

void
decompressor_reset(struct decompressor *decompressor)
{
	if (decompressor->zstd)
		ZSTD_DCtx_reset(decompressor->zstd, ZSTD_reset_session_only);
	else
		inflateReset(&decompressor->zlib);
}

static enum progress
step_deflate(z_stream *zlib, struct cursor *packed, void *into, size_t room, size_t *made)
{
	const uInt offered = (uInt)MIN(cursor_left(packed), UINT_MAX);

	zlib->next_in = packed->base + packed->offset;
	zlib->avail_in = offered;
	zlib->next_out = into;
	zlib->avail_out = (uInt)MIN(room, UINT_MAX);

	const int status = inflate(zlib, Z_NO_FLUSH);

	cursor_take(packed, offered - zlib->avail_in);
	*made = (size_t)(zlib->next_out - (Bytef *)into);
	if (status == Z_STREAM_END) {
		inflateReset(zlib);
		return PROGRESS_END;
	}
	if (status == Z_BUF_ERROR)
		return PROGRESS_STARVED;
	return status == Z_OK ? PROGRESS_MORE : PROGRESS_DAMAGED;
}

static enum progress
step_zstd(ZSTD_DCtx *zstd, struct cursor *packed, void *into, size_t room, size_t *made)
{
	ZSTD_inBuffer in = { packed->base + packed->offset, cursor_left(packed), 0 };
	ZSTD_outBuffer out = { into, room, 0 };
	const size_t status = ZSTD_decompressStream(zstd, &out, &in);

	cursor_take(packed, in.pos);
	*made = out.pos;
	if (ZSTD_isError(status))
		return PROGRESS_DAMAGED;
	if (!status)
		return PROGRESS_END;
	return in.pos || out.pos ? PROGRESS_MORE : PROGRESS_STARVED;
}

enum progress
decompressor_step(struct decompressor *decompressor, struct cursor *packed, void *into, size_t room,
		  size_t *made)
{
	return decompressor->zstd ? step_zstd(decompressor->zstd, packed, into, room, made)
				  : step_deflate(&decompressor->zlib, packed, into, room, made);
}
