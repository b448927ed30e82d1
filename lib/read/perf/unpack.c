#include "lib/read/perf/unpack.h"

#include "lib/base/ratio.h"

#define PIECE_BYTES (256 * 1024)

static bool
start(struct unpacker *unpacker, const char *place, GError **err)
{
	g_autofree char *inner_place = g_strconcat(place, "once unpacked, ", NULL);

	unpacker->stream = ZSTD_createDCtx();
	unpacker->piece = g_malloc(PIECE_BYTES);
	unpacker->unpacked = volume_new_scratch(inner_place, err);
	return unpacker->unpacked;
}

bool
unpacker_add(struct unpacker *unpacker, struct cursor packed, const char *place, GError **err)
{
	ZSTD_inBuffer in = { packed.base, packed.length, packed.offset };
	bool more = true;

	if (!unpacker->unpacked && !start(unpacker, place, err))
		return false;
	unpacker->packed_size += packed.length;
	while (more && !unpacker->damage) {
		ZSTD_outBuffer out = { unpacker->piece, PIECE_BYTES, 0 };

		if (packed.overrun ||
		    ZSTD_isError(ZSTD_decompressStream(unpacker->stream, &out, &in)))
			unpacker->damage = "the compressed records are damaged from here on";
		if (!volume_append(unpacker->unpacked, out.dst, out.pos, err))
			return false;
		if (!within_ratio(unpacker->packed_size, unpacker->unpacked->size, RATIO_GRACE))
			unpacker->damage = "the stream of records " OVER_RATIO;
		more = in.pos < in.size || out.pos == out.size;
	}
	return true;
}

void
unpacker_clear(struct unpacker *unpacker)
{
	ZSTD_freeDCtx(unpacker->stream);
	g_free(unpacker->piece);
	*unpacker = (struct unpacker){ 0 };
}
