/*
 *	outlet -> gzip or zstd, undone here -> anything else, undone by libarchive -> reader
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

#define PIECE_SIZE (128 * 1024)
#define MAGIC_SIZE 4
#define GZIP_MAGIC "\x1f\x8b\x08"
#define ZSTD_MAGIC 0xfd2fb528
/* Of the frames that zstd passes over, less their last four bits. pzstd starts with one. */
#define ZSTD_SKIPPED_MAGIC 0x184d2a5

struct decompress_stream {
	struct outlet outlet;
	uint64_t taken; /* from the outlet */
	struct cursor raw;
	bool drained;
	int read_error;

	struct decompressor *decompressor; /* NULL unless it is gzip or zstd */
	bool is_gzip;
	enum progress progress;

	struct archive *archive;
	struct cursor block; /* what is left of the last that it gave */
	uint64_t given;
	bool ended;

	uint8_t raw_bytes[PIECE_SIZE], plain_bytes[PIECE_SIZE];
};

static size_t
read_outlet(struct decompress_stream *decompress_stream, uint8_t *into, size_t size)
{
	const struct outlet *outlet = &decompress_stream->outlet;
	const ssize_t got =
		outlet->seekable
			? file_read_at(outlet->fd, outlet->start + decompress_stream->taken, into,
				       MIN(size, outlet->length - decompress_stream->taken))
			: TEMP_FAILURE_RETRY(read(outlet->fd, into, size));

	decompress_stream->drained = got <= 0;
	decompress_stream->read_error = got < 0 ? errno : 0;
	decompress_stream->taken += (size_t)MAX(got, 0);
	return (size_t)MAX(got, 0);
}

/* Once `raw` is used up, fills it with at least so many bytes, if there are that many. */
static void
refill(struct decompress_stream *decompress_stream, size_t least)
{
	size_t size = 0;

	if (cursor_left(&decompress_stream->raw))
		return;
	while (size < least && !decompress_stream->drained)
		size += read_outlet(decompress_stream, decompress_stream->raw_bytes + size,
				    PIECE_SIZE - size);
	decompress_stream->raw = cursor_over(decompress_stream->raw_bytes, size, false);
}

/* After one stream. Like gzip itself, this passes over the padding that may follow the last. */
static bool
another_follows(const struct decompress_stream *decompress_stream)
{
	struct cursor next = decompress_stream->raw;

	return decompress_stream->is_gzip ? cursor_match(&next, GZIP_MAGIC, 1)
					  : cursor_left(&next) > 0;
}

static bool
is_broken(const struct decompress_stream *decompress_stream)
{
	return decompress_stream->progress == PROGRESS_STARVED ||
	       decompress_stream->progress == PROGRESS_DAMAGED;
}

/* Into plain_bytes; 0 at the end. */
static size_t
decompress(struct decompress_stream *decompress_stream)
{
	size_t made = 0;

	while (!made && !is_broken(decompress_stream)) {
		refill(decompress_stream, 1);
		if (decompress_stream->progress == PROGRESS_END &&
		    !another_follows(decompress_stream))
			break;
		decompress_stream->progress =
			decompressor_step(decompress_stream->decompressor, &decompress_stream->raw,
					  decompress_stream->plain_bytes, PIECE_SIZE, &made);
	}
	return made;
}

/* A fault is only an end to libarchive, so that it gives up what it holds. */
static la_ssize_t
feed(struct archive *archive G_GNUC_UNUSED, void *self, const void **bytes)
{
	struct decompress_stream *decompress_stream = self;

	if (decompress_stream->decompressor) {
		*bytes = decompress_stream->plain_bytes;
		return (la_ssize_t)decompress(decompress_stream);
	}
	refill(decompress_stream, 1);

	const size_t size = cursor_left(&decompress_stream->raw);

	*bytes = cursor_take(&decompress_stream->raw, size);
	return (la_ssize_t)size;
}

static void
choose_decompressor(struct decompress_stream *decompress_stream)
{
	refill(decompress_stream, MAGIC_SIZE);

	struct cursor bytes = decompress_stream->raw, word = decompress_stream->raw;
	const uint32_t magic = cursor_u32(&word);

	decompress_stream->is_gzip = cursor_match(&bytes, GZIP_MAGIC, strlen(GZIP_MAGIC));
	if (decompress_stream->is_gzip)
		decompress_stream->decompressor = decompressor_new_deflate();
	else if (magic == ZSTD_MAGIC || magic >> 4 == ZSTD_SKIPPED_MAGIC)
		decompress_stream->decompressor = decompressor_new_zstd(USUAL_WINDOW_LOG);
}

struct decompress_stream *
decompress_stream_open(struct outlet outlet, GError **err)
{
	g_autoptr(DecompressStream) decompress_stream = g_new0(struct decompress_stream, 1);
	struct archive *archive = decompress_stream->archive = archive_read_new();
	struct archive_entry *entry;

	decompress_stream->outlet = outlet;
	choose_decompressor(decompress_stream);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);

	int status = archive_read_open(archive, decompress_stream, NULL, feed, NULL);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &entry);
	decompress_stream->ended = status == ARCHIVE_EOF;
	if (status == ARCHIVE_OK || decompress_stream->ended)
		return g_steal_pointer(&decompress_stream);

	const char *cause = archive_error_string(archive);

	error_set(err, ERROR_FAILED, "cannot unpack it: %s",
		  cause ? cause : "damaged or cut short");
	return NULL;
}

void
decompress_stream_close(struct decompress_stream *decompress_stream)
{
	archive_read_free(decompress_stream->archive);
	decompressor_free(decompress_stream->decompressor);
	g_free(decompress_stream);
}

bool
decompress_stream_is_compressed(const struct decompress_stream *decompress_stream)
{
	return decompress_stream->decompressor ||
	       archive_filter_count(decompress_stream->archive) > 1;
}

static bool
refuse_data(const struct decompress_stream *decompress_stream, const char *compression,
	    GError **fault)
{
	return fail(fault, "offset %" PRIu64 ": the %s data is damaged or cut short",
		    decompress_stream->given, compression);
}

/* Of the faults that lead to one another, the first in the flow is the cause. */
static bool
check_end(const struct decompress_stream *decompress_stream, int status, GError **fault)
{
	if (decompress_stream->read_error)
		return fail(fault, "offset %" PRIu64 ": %s", decompress_stream->given,
			    g_strerror(decompress_stream->read_error));
	if (is_broken(decompress_stream))
		return refuse_data(decompress_stream, decompress_stream->is_gzip ? "gzip" : "zstd",
				   fault);
	return status == ARCHIVE_EOF ||
	       refuse_data(decompress_stream, archive_filter_name(decompress_stream->archive, 0),
			   fault);
}

/* Not archive_read_data(), which withholds the blocks before one that is cut short. */
static bool
next_block(struct decompress_stream *decompress_stream, GError **fault)
{
	const void *bytes;
	size_t size;
	la_int64_t offset;
	const int status = decompress_stream->ended
				   ? ARCHIVE_EOF
				   : archive_read_data_block(decompress_stream->archive, &bytes,
							     &size, &offset);

	if (status != ARCHIVE_OK) {
		check_end(decompress_stream, status, fault);
		return false;
	}
	if (decompress_stream->given > MAX_DECOMPRESS_STREAM_SIZE)
		return fail(fault, "more than 1 TiB once unpacked");
	if (!within_ratio(decompress_stream->taken, decompress_stream->given, RATIO_GRACE))
		return fail(fault, "it " OVER_RATIO "; unpack it first");
	decompress_stream->block = cursor_over(bytes, size, false);
	return true;
}

size_t
decompress_stream_read(struct decompress_stream *decompress_stream, uint8_t *into, size_t size,
		       GError **fault)
{
	size_t done = 0;

	while (done < size) {
		const size_t got = MIN(size - done, cursor_left(&decompress_stream->block));

		if (!got && !next_block(decompress_stream, fault)) {
			decompress_stream->ended = true;
			break;
		}
		if (got)
			memcpy(into + done, cursor_take(&decompress_stream->block, got), got);
		done += got;
		decompress_stream->given += got;
	}
	return done;
}
