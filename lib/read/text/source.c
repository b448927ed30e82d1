#include "lib/read/text/source.h"

#include <errno.h>
#include <zlib.h>

#define RAW_SIZE (64 * 1024)
/* atrace, and adb before it, say little before the trace. */
#define MAX_GREETING 1024

struct source {
	struct cursor head;
	struct input *input;
	uint64_t start, offset;
	GIConv utf16; /* or NULL */
	bool packed, ended, damaged;
	z_stream zlib;
	char *raw_at; /* what has been read and not yet decoded */
	size_t raw_left;
	char raw[RAW_SIZE];
};

/* Where the zlib stream starts; 0 if there is none. */
static size_t
packed_start(struct cursor head)
{
	static const char greeting[] = "TRACE:\n";
	const uint8_t *found =
		memmem(head.base, MIN(head.length, MAX_GREETING), greeting, strlen(greeting));

	if (!found)
		return 0;
	cursor_take(&head, (size_t)(found - head.base) + strlen(greeting));
	/* atrace packs at the usual level, and Perfetto's traceconv at the highest. */
	return cursor_match(&head, "\x78\x9c", 2) || cursor_match(&head, "\x78\xda", 2)
		       ? head.offset - 2
		       : 0;
}

struct source *
source_new(struct cursor head, struct input *input)
{
	struct source *source = g_new0(struct source, 1);

	source->head = head;
	source->input = input;
	if (cursor_match(&head, "\xff\xfe", 2))
		source->utf16 = g_iconv_open("UTF-8", "UTF-16LE");
	else if (cursor_match(&head, "\xfe\xff", 2))
		source->utf16 = g_iconv_open("UTF-8", "UTF-16BE");
	else if (!cursor_match(&head, "\xef\xbb\xbf", 3))
		head.offset = packed_start(head);
	if (source->utf16 == (GIConv)-1)
		source->utf16 = NULL;
	source->start = head.offset;
	source->packed = head.offset > 3 && inflateInit(&source->zlib) == Z_OK;
	source_rewind(source);
	return source;
}

void
source_free(struct source *source)
{
	if (source->utf16)
		g_iconv_close(source->utf16);
	if (source->packed)
		inflateEnd(&source->zlib);
	g_free(source);
}

void
source_rewind(struct source *source)
{
	source->offset = source->start;
	source->raw_at = source->raw;
	source->raw_left = 0;
	source->ended = source->damaged = false;
	if (source->packed)
		inflateReset(&source->zlib);
}

static size_t
read_raw(struct source *source, char *into, size_t size)
{
	if (source->input) {
		size = input_read(source->input, source->offset, into, size);
	} else {
		size = MIN(size, source->head.length - source->offset);
		memcpy(into, source->head.base + source->offset, size);
	}
	source->offset += size;
	return size;
}

/* False if there is no more. */
static bool
refill(struct source *source)
{
	source->raw_at = memmove(source->raw, source->raw_at, source->raw_left);

	const size_t got =
		read_raw(source, source->raw + source->raw_left, RAW_SIZE - source->raw_left);

	source->raw_left += got;
	return got != 0;
}

static size_t
convert(struct source *source, char *into, size_t size)
{
	size_t room = size;

	while (room == size) {
		if (g_iconv(source->utf16, &source->raw_at, &source->raw_left, &into, &room) ==
			    (size_t)-1 &&
		    errno == EILSEQ && room) { /* half of a surrogate pair */
			source->raw_at += 2;
			source->raw_left -= 2;
			*into = '?';
			room--;
		} else if (room == size && !refill(source)) {
			source->damaged = source->raw_left != 0;
			break;
		}
	}
	return size - room;
}

static size_t
unpack(struct source *source, char *into, size_t size)
{
	z_stream *zlib = &source->zlib;

	zlib->next_out = (Bytef *)into;
	zlib->avail_out = (uInt)size;
	while (zlib->avail_out && !source->ended) {
		if (!source->raw_left)
			refill(source);
		zlib->next_in = (Bytef *)source->raw_at;
		zlib->avail_in = (uInt)source->raw_left;

		const int status = inflate(zlib, Z_NO_FLUSH);

		source->raw_at = (char *)zlib->next_in;
		source->raw_left = zlib->avail_in;
		source->ended = status != Z_OK;
		source->damaged = source->ended && status != Z_STREAM_END;
	}
	return size - zlib->avail_out;
}

size_t
source_read(struct source *source, char *into, size_t size)
{
	if (source->utf16)
		return convert(source, into, size);
	return source->packed ? unpack(source, into, size) : read_raw(source, into, size);
}

bool
source_is_packed(const struct source *source)
{
	return source->packed;
}

bool
source_is_damaged(const struct source *source)
{
	return source->damaged;
}
