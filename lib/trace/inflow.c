/*
 *	outlet -> gzip or zstd, undone here -> anything else, undone by libarchive -> reader
 *
 * libarchive knows those two as well, but at a cut it drops the block that it was filling.
 */
#include "lib/trace/inflow.h"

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

struct inflow {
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
read_outlet(struct inflow *inflow, uint8_t *into, size_t size)
{
	const struct outlet *outlet = &inflow->outlet;
	const ssize_t got = outlet->seekable
				    ? file_read_at(outlet->fd, outlet->start + inflow->taken, into,
						   MIN(size, outlet->length - inflow->taken))
				    : TEMP_FAILURE_RETRY(read(outlet->fd, into, size));

	inflow->drained = got <= 0;
	inflow->read_error = got < 0 ? errno : 0;
	inflow->taken += (size_t)MAX(got, 0);
	return (size_t)MAX(got, 0);
}

/* Once `raw` is used up, fills it with at least so many bytes, if there are that many. */
static void
refill(struct inflow *inflow, size_t least)
{
	size_t size = 0;

	if (cursor_left(&inflow->raw))
		return;
	while (size < least && !inflow->drained)
		size += read_outlet(inflow, inflow->raw_bytes + size, PIECE_SIZE - size);
	inflow->raw = cursor_over(inflow->raw_bytes, size, false);
}

/* After one stream. Like gzip itself, this passes over the padding that may follow the last. */
static bool
another_follows(const struct inflow *inflow)
{
	struct cursor next = inflow->raw;

	return inflow->is_gzip ? cursor_match(&next, GZIP_MAGIC, 1) : cursor_left(&next) > 0;
}

static bool
is_broken(const struct inflow *inflow)
{
	return inflow->progress == PROGRESS_STARVED || inflow->progress == PROGRESS_DAMAGED;
}

/* Into plain_bytes; 0 at the end. */
static size_t
decompress(struct inflow *inflow)
{
	size_t made = 0;

	while (!made && !is_broken(inflow)) {
		refill(inflow, 1);
		if (inflow->progress == PROGRESS_END && !another_follows(inflow))
			break;
		inflow->progress = decompressor_step(inflow->decompressor, &inflow->raw,
						     inflow->plain_bytes, PIECE_SIZE, &made);
	}
	return made;
}

/* A fault is only an end to libarchive, so that it gives up what it holds. */
static la_ssize_t
feed(struct archive *archive G_GNUC_UNUSED, void *self, const void **bytes)
{
	struct inflow *inflow = self;

	if (inflow->decompressor) {
		*bytes = inflow->plain_bytes;
		return (la_ssize_t)decompress(inflow);
	}
	refill(inflow, 1);

	const size_t size = cursor_left(&inflow->raw);

	*bytes = cursor_take(&inflow->raw, size);
	return (la_ssize_t)size;
}

static void
choose_decompressor(struct inflow *inflow)
{
	refill(inflow, MAGIC_SIZE);

	struct cursor bytes = inflow->raw, word = inflow->raw;
	const uint32_t magic = cursor_u32(&word);

	inflow->is_gzip = cursor_match(&bytes, GZIP_MAGIC, strlen(GZIP_MAGIC));
	if (inflow->is_gzip)
		inflow->decompressor = decompressor_new_deflate();
	else if (magic == ZSTD_MAGIC || magic >> 4 == ZSTD_SKIPPED_MAGIC)
		inflow->decompressor = decompressor_new_zstd(USUAL_WINDOW_LOG);
}

struct inflow *
inflow_open(struct outlet outlet, GError **err)
{
	g_autoptr(Inflow) inflow = g_new0(struct inflow, 1);
	struct archive *archive = inflow->archive = archive_read_new();
	struct archive_entry *entry;

	inflow->outlet = outlet;
	choose_decompressor(inflow);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);

	int status = archive_read_open(archive, inflow, NULL, feed, NULL);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &entry);
	inflow->ended = status == ARCHIVE_EOF;
	if (status == ARCHIVE_OK || inflow->ended)
		return g_steal_pointer(&inflow);

	const char *cause = archive_error_string(archive);

	error_set(err, ERROR_FAILED, "cannot unpack it: %s",
		  cause ? cause : "damaged or cut short");
	return NULL;
}

void
inflow_close(struct inflow *inflow)
{
	archive_read_free(inflow->archive);
	decompressor_free(inflow->decompressor);
	g_free(inflow);
}

bool
inflow_is_compressed(const struct inflow *inflow)
{
	return inflow->decompressor || archive_filter_count(inflow->archive) > 1;
}

static bool
refuse_data(const struct inflow *inflow, const char *compression, GError **fault)
{
	return fail(fault, "offset %" PRIu64 ": the %s data is damaged or cut short", inflow->given,
		    compression);
}

/* Of the faults that lead to one another, the first in the flow is the cause. */
static bool
check_end(const struct inflow *inflow, int status, GError **fault)
{
	if (inflow->read_error)
		return fail(fault, "offset %" PRIu64 ": %s", inflow->given,
			    g_strerror(inflow->read_error));
	if (is_broken(inflow))
		return refuse_data(inflow, inflow->is_gzip ? "gzip" : "zstd", fault);
	return status == ARCHIVE_EOF ||
	       refuse_data(inflow, archive_filter_name(inflow->archive, 0), fault);
}

/* Not archive_read_data(), which withholds the blocks before one that is cut short. */
static bool
next_block(struct inflow *inflow, GError **fault)
{
	const void *bytes;
	size_t size;
	la_int64_t offset;
	const int status =
		inflow->ended ? ARCHIVE_EOF
			      : archive_read_data_block(inflow->archive, &bytes, &size, &offset);

	if (status != ARCHIVE_OK) {
		check_end(inflow, status, fault);
		return false;
	}
	if (inflow->given > MAX_INFLOW_SIZE)
		return fail(fault, "more than 1 TiB once unpacked");
	if (!within_ratio(inflow->taken, inflow->given, RATIO_GRACE))
		return fail(fault, "it " OVER_RATIO "; unpack it first");
	inflow->block = cursor_over(bytes, size, false);
	return true;
}

size_t
inflow_read(struct inflow *inflow, uint8_t *into, size_t size, GError **fault)
{
	size_t done = 0;

	while (done < size) {
		const size_t got = MIN(size - done, cursor_left(&inflow->block));

		if (!got && !next_block(inflow, fault)) {
			inflow->ended = true;
			break;
		}
		if (got)
			memcpy(into + done, cursor_take(&inflow->block, got), got);
		done += got;
		inflow->given += got;
	}
	return done;
}
