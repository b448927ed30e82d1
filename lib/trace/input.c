#include "lib/trace/input.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/outfile.h"

#define HEAD_SIZE (64 * 1024)
#define PIECE_SIZE (128 * 1024)
/* Far above any real trace; it stops a small archive from filling the disk without end. */
#define MAX_STREAM_SIZE (UINT64_C(1) << 40)

struct input {
	int fd;
	char *directory;
	uint64_t size; /* of a plain file; of a stream, how much has come */
	GError *fault;
	pthread_mutex_t lock; /* for the fault, and all of a stream */

	struct archive *stream; /* NULL for a plain file */
	bool ended;
	bool keeping;
	int spool;     /* what followed the head */
	uint64_t kept; /* bytes in the head and the spool */

	size_t head_size;
	uint8_t head[HEAD_SIZE];
};

/* The next bytes of a stream. */
static size_t
pull(struct input *input, uint8_t *into, size_t size)
{
	size_t done = 0;

	while (done < size && !input->ended) {
		const ssize_t got = archive_read_data(input->stream, into + done, size - done);

		if (got > 0) {
			done += (size_t)got;
			input->size += (size_t)got;
		} else if (got < 0) {
			error_set(&input->fault, ERROR_FAILED,
				  "offset %" PRIu64 ": the %s data is damaged or cut short",
				  input->size, archive_filter_name(input->stream, 0));
		}
		if (input->size > MAX_STREAM_SIZE)
			error_set(&input->fault, ERROR_FAILED, "more than 1 TiB once unpacked");
		input->ended = got == 0 || input->fault;
	}
	return done;
}

static size_t
pull_and_keep(struct input *input, uint8_t *into, size_t size)
{
	const size_t got = pull(input, into, size);

	if (!got || !input->keeping)
		return got;
	if (input->spool < 0)
		input->spool = scratch_open(&input->fault);
	if (input->spool < 0 || !scratch_write(input->spool, into, got, &input->fault)) {
		input->size = input->kept;
		input->ended = true;
		return 0;
	}
	input->kept += got;
	return got;
}

static void
advance_to(struct input *input, uint64_t offset)
{
	g_autofree uint8_t *piece = NULL;

	while (input->size < offset && !input->ended) {
		if (!piece)
			piece = g_malloc(PIECE_SIZE);
		pull_and_keep(input, piece, MIN(PIECE_SIZE, offset - input->size));
	}
}

static size_t
read_stream(struct input *input, uint64_t offset, uint8_t *into, size_t size)
{
	size_t done = 0;

	advance_to(input, offset);
	if (offset < input->kept) {
		done = MIN(size, input->kept - offset);
		if (!scratch_read(input->spool, offset - input->head_size, into, done,
				  &input->fault))
			return 0;
	}
	if (done == size || offset + done > input->size)
		return done;
	g_assert(offset + done == input->size); /* or input_stop_keeping() was a false promise */
	return done + pull_and_keep(input, into + done, size - done);
}

static size_t
read_file(struct input *input, uint64_t offset, uint8_t *into, size_t size)
{
	if (offset >= input->size)
		return 0;
	size = MIN(size, input->size - offset);

	const ssize_t got = file_read_at(input->fd, offset, into, size);

	if (got == (ssize_t)size)
		return size;

	const char *cause = got < 0 ? g_strerror(errno) : "the file shrank while it was read";
	const size_t done = (size_t)MAX(got, 0);

	pthread_mutex_lock(&input->lock);
	error_set(&input->fault, ERROR_FAILED, "offset %" PRIu64 ": %s", offset + done, cause);
	pthread_mutex_unlock(&input->lock);
	return done;
}

size_t
input_read(struct input *input, uint64_t offset, void *into, size_t size)
{
	size_t done = 0;

	if (!input->stream)
		return read_file(input, offset, into, size);
	if (offset < input->head_size) {
		done = MIN(size, input->head_size - offset);
		memcpy(into, input->head + offset, done);
	}
	if (done < size && offset < MAX_STREAM_SIZE) {
		pthread_mutex_lock(&input->lock);
		done += read_stream(input, offset + done, (uint8_t *)into + done, size - done);
		pthread_mutex_unlock(&input->lock);
	}
	return done;
}

uint64_t
input_size(struct input *input)
{
	pthread_mutex_lock(&input->lock);
	if (input->stream)
		advance_to(input, UINT64_MAX);

	const uint64_t size = input->size;

	pthread_mutex_unlock(&input->lock);
	return size;
}

static bool
open_stream(struct input *input, GError **err)
{
	struct archive_entry *entry;

	input->stream = archive_read_new();
	archive_read_support_filter_gzip(input->stream);
	archive_read_support_filter_xz(input->stream);
	archive_read_support_filter_zstd(input->stream);
	archive_read_support_filter_bzip2(input->stream);
	archive_read_support_format_empty(input->stream);
	archive_read_support_format_raw(input->stream);

	int status = archive_read_open_fd(input->stream, input->fd, PIECE_SIZE);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(input->stream, &entry);
	input->ended = status == ARCHIVE_EOF;
	if (status == ARCHIVE_OK || input->ended)
		return true;

	const char *cause = archive_error_string(input->stream);

	return fail(err, "cannot unpack it: %s", cause ? cause : "damaged or cut short");
}

static bool
open_bytes(struct input *input, const struct stat *file, GError **err)
{
	/* Files under /proc and /sys claim to be empty, and can be read only once. */
	const bool seekable =
		S_ISREG(file->st_mode) && file->st_size > 0 && lseek(input->fd, 0, SEEK_CUR) == 0;

	if (!open_stream(input, err))
		return false;
	if (seekable && archive_filter_count(input->stream) == 1) {
		g_clear_pointer(&input->stream, archive_read_free);
		input->size = (uint64_t)file->st_size;
		input->head_size = read_file(input, 0, input->head, HEAD_SIZE);
	} else {
		input->kept = input->head_size = pull(input, input->head, HEAD_SIZE);
	}
	if (input->head_size == 0)
		return fail(err, "%s", input->fault ? input->fault->message : "the file is empty");
	return true;
}

struct input *
input_open(const char *path, GError **err)
{
	g_autoptr(Input) input = g_new0(struct input, 1);
	struct stat file;

	pthread_mutex_init(&input->lock, NULL);
	input->spool = -1;
	input->keeping = true;
	input->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					   : open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &file) != 0) {
		error_set(err, ERROR_FAILED, "%s", g_strerror(errno));
		return NULL;
	}
	outfile_protect(&file);
	if (S_ISDIR(file.st_mode))
		input->directory = g_strdup(path);
	else if (!open_bytes(input, &file, err))
		return NULL;
	return g_steal_pointer(&input);
}

void
input_close(struct input *input)
{
	archive_read_free(input->stream);
	if (input->fd >= 0)
		close(input->fd);
	if (input->spool >= 0)
		close(input->spool);
	pthread_mutex_destroy(&input->lock);
	g_clear_error(&input->fault);
	g_free(input->directory);
	g_free(input);
}

const char *
input_directory(const struct input *input)
{
	return input->directory;
}

struct cursor
input_head(const struct input *input)
{
	return cursor_over(input->head, input->head_size, false);
}

const GError *
input_fault(const struct input *input)
{
	return input->fault;
}

void
input_stop_keeping(struct input *input)
{
	input->keeping = false;
}
