#include "render/report/gzip_text.h"

#include <zlib.h>

#include "lib/base/put.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8
#define BUFFER_BYTES 65536
/* Base64 takes four bytes for three, and some may be left from the last step. */
#define ENCODED_BYTES (BUFFER_BYTES / 3 * 4 + 16)

struct gzip_text {
	GString *out;
	z_stream zlib;
	int base64_state, base64_saved;
	unsigned char buffer[BUFFER_BYTES];
};

static void
empty_buffer(struct gzip_text *stream)
{
	char *to = put_room(stream->out, ENCODED_BYTES);

	put_done(stream->out,
		 to + g_base64_encode_step(stream->buffer, BUFFER_BYTES - stream->zlib.avail_out,
					   FALSE, to, &stream->base64_state,
					   &stream->base64_saved));
	stream->zlib.next_out = stream->buffer;
	stream->zlib.avail_out = BUFFER_BYTES;
}

static void
deflate_all(struct gzip_text *stream, int flush)
{
	for (bool was_full = true; was_full;) {
		deflate(&stream->zlib, flush);
		was_full = !stream->zlib.avail_out;
		empty_buffer(stream);
	}
}

struct gzip_text *
gzip_text_new(GString *out)
{
	struct gzip_text *stream = g_new0(struct gzip_text, 1);

	stream->out = out;
	stream->zlib.next_out = stream->buffer;
	stream->zlib.avail_out = BUFFER_BYTES;
	if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	return stream;
}

/* Each text ends a block, so that it gets a code of its own, and the strategy may change. */
void
gzip_text_take(struct gzip_text *stream, GString *text, bool repeats)
{
	deflateParams(&stream->zlib, Z_BEST_SPEED, repeats ? Z_DEFAULT_STRATEGY : Z_HUFFMAN_ONLY);
	stream->zlib.next_in = (unsigned char *)text->str;
	stream->zlib.avail_in = (unsigned)text->len;
	deflate_all(stream, Z_BLOCK);
	g_string_truncate(text, 0);
}

void
gzip_text_finish(struct gzip_text *stream)
{
	deflate_all(stream, Z_FINISH);
	deflateEnd(&stream->zlib);

	char *to = put_room(stream->out, ENCODED_BYTES);

	put_done(stream->out, to + g_base64_encode_close(FALSE, to, &stream->base64_state,
							 &stream->base64_saved));
	g_free(stream);
}
