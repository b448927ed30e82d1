#include "lib/read/perf/unpack.h"

#include "lib/base/ratio.h"

#define PIECE_BYTES (256 * 1024)

static bool
start(struct unpacker *unpacker, const char *place, GError **err)
{
	g_autofree char *inner_place = g_strconcat(place, "once unpacked, ", NULL);

	unpacker->stream = decompressor_new_zstd(USUAL_WINDOW_LOG);
	unpacker->piece = g_malloc(PIECE_BYTES);
	unpacker->unpacked = volume_new_scratch(inner_place, err);
	return unpacker->unpacked;
}

bool
unpacker_add(struct unpacker *unpacker, struct cursor packed, const char *place, GError **err)
{
	bool more = true;

	if (!unpacker->unpacked && !start(unpacker, place, err))
		return false;
	unpacker->packed_size += packed.length;
	while (more && !unpacker->damage) {
		size_t made = 0;

		if (packed.overrun || decompressor_step(unpacker->stream, &packed, unpacker->piece,
							PIECE_BYTES, &made) == PROGRESS_DAMAGED)
			unpacker->damage = "the compressed records are damaged from here on";
		if (!volume_append(unpacker->unpacked, unpacker->piece, made, err))
			return false;
		if (!within_ratio(unpacker->packed_size, unpacker->unpacked->size, RATIO_GRACE))
			unpacker->damage = "the stream of records " OVER_RATIO;
		more = cursor_left(&packed) || made == PIECE_BYTES;
	}
	return true;
}

void
unpacker_clear(struct unpacker *unpacker)
{
	decompressor_free(unpacker->stream);
	g_free(unpacker->piece);
	*unpacker = (struct unpacker){ 0 };
}
