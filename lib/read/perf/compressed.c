#include "lib/read/perf/compressed.h"

#include "lib/base/ratio.h"

#define BUFFER_BYTES (256 * 1024)

static bool
start(struct zstd_records *zstd, const char *prefix, GError **err)
{
	g_autofree char *inner_prefix = g_strconcat(prefix, "once unpacked, ", NULL);

	zstd->stream = decompressor_new_zstd(USUAL_WINDOW_LOG);
	zstd->buffer = g_malloc(BUFFER_BYTES);
	zstd->decompressed = data_file_new_scratch(inner_prefix, err);
	return zstd->decompressed;
}

bool
zstd_records_add(struct zstd_records *zstd, struct cursor input, const char *prefix, GError **err)
{
	bool more = true;

	if (!zstd->decompressed && !start(zstd, prefix, err))
		return false;
	zstd->compressed_size += input.length;
	while (more && !zstd->damage) {
		size_t made = 0;

		if (input.overrun || decompressor_step(zstd->stream, &input, zstd->buffer,
						       BUFFER_BYTES, &made) == PROGRESS_DAMAGED)
			zstd->damage = "the compressed records are damaged from here on";
		if (!data_file_append(zstd->decompressed, zstd->buffer, made, err))
			return false;
		if (!within_ratio(zstd->compressed_size, zstd->decompressed->size, RATIO_GRACE))
			zstd->damage = "the stream of records " OVER_RATIO;
		more = cursor_left(&input) || made == BUFFER_BYTES;
	}
	return true;
}

void
zstd_records_clear(struct zstd_records *zstd)
{
	decompressor_free(zstd->stream);
	g_free(zstd->buffer);
	*zstd = (struct zstd_records){ 0 };
}
