/*
 *	file -> gzip or zstd, undone here -> anything else, undone by libarchive -> reader
 *
 * libarchive knows those two as well, but at a cut it drops the block that it was filling.
 */
#include "lib/input/decompress_stream.h"

#include <archive.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/base/decompressor.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/ratio.h"

#define READ_SIZE (128 * 1024)
#define MAGIC_SIZE 4
#define GZIP_MAGIC "\x1f\x8b\x08"
#define ZSTD_MAGIC 0xfd2fb528
/* This is the magic of zstd's skippable frames, less its last four bits. pzstd starts with one. */
#define ZSTD_SKIPPED_MAGIC 0x184d2a5

struct decompress_stream {
	struct fd_range file;
	uint64_t taken; /* bytes read from the file */
	struct cursor raw;
	bool drained;
	int read_error;

	struct decompressor *decompressor; /* NULL unless it is gzip or zstd */
	bool is_gzip;
	enum progress progress;

	struct archive *archive;
	uint64_t fed, fed_data; /* bytes fed to libarchive, with and without the last padding */
	struct cursor block;	/* the unread part of libarchive's last block */
	uint64_t given;
	bool ended;

	uint8_t raw_bytes[READ_SIZE], plain_bytes[READ_SIZE];
};

static size_t
read_file(struct decompress_stream *stream, uint8_t *into, size_t size)
{
	const struct fd_range *file = &stream->file;
	const ssize_t got = file->seekable
				    ? file_read_at(file->fd, file->start + stream->taken, into,
						   MIN(size, file->length - stream->taken))
				    : file_read(file->fd, into, size);

	stream->drained = got <= 0;
	stream->read_error = got < 0 ? errno : 0;
	stream->taken += (size_t)MAX(got, 0);
	return (size_t)MAX(got, 0);
}

/* If `raw` is used up, this refills it with at least `least` bytes, unless the file ends first. */
static void
refill(struct decompress_stream *stream, size_t least)
{
	size_t size = 0;

	if (cursor_left(&stream->raw))
		return;
	while (size < least && !stream->drained)
		size += read_file(stream, stream->raw_bytes + size, READ_SIZE - size);
	stream->raw = cursor_over(stream->raw_bytes, size, false);
}

/*
 * Skips what may pad a gzip member or a zstd frame, and tells whether anything follows.
 * Whatever does is another member or frame, or else damage.
 */
static bool
skip_padding(struct decompress_stream *stream)
{
	struct cursor *raw = &stream->raw;

	while (cursor_left(raw) && stream->taken <= MAX_STREAM_SIZE) {
		if (!decompressor_is_padding(raw->base[raw->offset]))
			return true;
		raw->offset++;
		refill(stream, 1);
	}
	return cursor_left(raw) > 0;
}

static bool
is_broken(const struct decompress_stream *stream)
{
	return stream->progress == PROGRESS_STARVED || stream->progress == PROGRESS_DAMAGED;
}

/* Decompresses into plain_bytes, and returns their number, or 0 at the end. */
static size_t
decompress(struct decompress_stream *stream)
{
	size_t made = 0;

	while (!made && !is_broken(stream)) {
		refill(stream, 1);
		if (stream->progress == PROGRESS_END && !skip_padding(stream))
			break;
		stream->progress = decompressor_step(stream->decompressor, &stream->raw,
						     stream->plain_bytes, READ_SIZE, &made);
	}
	return made;
}

/* Feeds libarchive. It reports a fault as the end, so that libarchive flushes what it holds. */
static la_ssize_t
feed(struct archive *archive G_GNUC_UNUSED, void *self, const void **bytes)
{
	struct decompress_stream *stream = self;

	const uint8_t *start = stream->plain_bytes;
	size_t size;

	if (stream->decompressor) {
		size = decompress(stream);
	} else {
		refill(stream, 1);
		size = cursor_left(&stream->raw);
		start = cursor_take(&stream->raw, size);
	}

	size_t data = size;

	while (data && decompressor_is_padding(start[data - 1]))
		data--;
	if (data)
		stream->fed_data = stream->fed + data;
	stream->fed += size;
	*bytes = start;
	return (la_ssize_t)size;
}

static void
choose_decompressor(struct decompress_stream *stream)
{
	refill(stream, MAGIC_SIZE);

	struct cursor bytes = stream->raw, word = stream->raw;
	const uint32_t magic = cursor_u32(&word);

	stream->is_gzip = cursor_match(&bytes, GZIP_MAGIC, strlen(GZIP_MAGIC));
	if (stream->is_gzip)
		stream->decompressor = decompressor_new_deflate();
	else if (magic == ZSTD_MAGIC || magic >> 4 == ZSTD_SKIPPED_MAGIC)
		stream->decompressor = decompressor_new_zstd(USUAL_WINDOW_LOG);
}

struct decompress_stream *
decompress_stream_open(struct fd_range file, GError **err)
{
	g_autoptr(DecompressStream) stream = g_new0(struct decompress_stream, 1);
	struct archive *archive = stream->archive = archive_read_new();
	struct archive_entry *entry;

	stream->file = file;
	choose_decompressor(stream);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);

	int status = archive_read_open(archive, stream, NULL, feed, NULL);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &entry);
	stream->ended = status == ARCHIVE_EOF;
	if (status == ARCHIVE_OK || stream->ended)
		return g_steal_pointer(&stream);

	/* What libarchive says here, such as "No progress is possible", helps no user. */
	return fail_null(err, "the compressed data is damaged or cut short near its start");
}

void
decompress_stream_close(struct decompress_stream *stream)
{
	archive_read_free(stream->archive);
	decompressor_free(stream->decompressor);
	g_free(stream);
}

bool
decompress_stream_is_compressed(const struct decompress_stream *stream)
{
	return stream->decompressor || archive_filter_count(stream->archive) > 1;
}

static bool
refuse_data(const struct decompress_stream *stream, const char *compression, GError **fault)
{
	return fail(fault, "offset %" PRIu64 ": the %s data is damaged or cut short", stream->given,
		    compression);
}

/* libarchive ends without a word where a bzip2 stream is followed by anything but another. */
static bool
leaves_data_unread(struct decompress_stream *stream)
{
	const uint64_t used = (uint64_t)archive_filter_bytes(stream->archive, -1);
	const void *bytes;

	if (archive_filter_count(stream->archive) <= 1)
		return false;
	while (stream->fed_data <= used && stream->fed <= MAX_STREAM_SIZE)
		if (!feed(stream->archive, stream, &bytes))
			return false;
	return true;
}

/* Reports why the stream ended early. Of several faults, the one nearest the file is the cause. */
static bool
check_end(struct decompress_stream *stream, int status, GError **fault)
{
	const bool is_whole = status == ARCHIVE_EOF && !leaves_data_unread(stream);

	if (stream->read_error)
		return fail(fault, "offset %" PRIu64 ": %s", stream->given,
			    g_strerror(stream->read_error));
	if (is_broken(stream))
		return refuse_data(stream, stream->is_gzip ? "gzip" : "zstd", fault);
	return is_whole || refuse_data(stream, archive_filter_name(stream->archive, 0), fault);
}

/* This avoids archive_read_data(), which withholds the blocks before a truncated one. */
static bool
next_block(struct decompress_stream *stream, GError **fault)
{
	const void *bytes;
	size_t size;
	la_int64_t offset;
	const int status =
		stream->ended ? ARCHIVE_EOF
			      : archive_read_data_block(stream->archive, &bytes, &size, &offset);

	if (status != ARCHIVE_OK) {
		check_end(stream, status, fault);
		return false;
	}
	if (stream->given > MAX_STREAM_SIZE)
		return fail(fault, "more than 1 TiB once unpacked");
	if (!within_ratio(stream->taken, stream->given, RATIO_GRACE))
		return fail(fault, "it " OVER_RATIO "; unpack it first");
	stream->block = cursor_over(bytes, size, false);
	return true;
}

size_t
decompress_stream_read(struct decompress_stream *stream, uint8_t *into, size_t size, GError **fault)
{
	size_t done = 0;

	while (done < size) {
		const size_t got = MIN(size - done, cursor_left(&stream->block));

		if (!got && !next_block(stream, fault)) {
			stream->ended = true;
			break;
		}
		if (got)
			memcpy(into + done, cursor_take(&stream->block, got), got);
		done += got;
		stream->given += got;
	}
	return done;
}
