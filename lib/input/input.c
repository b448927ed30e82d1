#include "lib/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/outfile.h"
#include "lib/input/archive.h"
#include "lib/input/decompress_stream.h"
#include "lib/input/find_trace.h"

#define HEAD_SIZE (64 * 1024)
#define READ_SIZE (128 * 1024)
#define MAX_NESTED_ARCHIVES 2

struct input {
	struct fd_range file;
	uint64_t size; /* a plain file's size, or the bytes that a stream has given */
	GError *fault;
	pthread_mutex_t lock; /* guards `fault`, and all the state of a stream */

	struct decompress_stream *stream; /* NULL for a plain file */
	bool ended;
	bool keeping;
	int scratch_fd; /* holds the bytes after the head */
	uint64_t kept;	/* bytes in the head and the scratch file */

	/* These are set for a trace that is several files. */
	struct members *members;
	bool is_session;

	size_t head_size;
	uint8_t head[HEAD_SIZE];
};

/* Reads the next bytes of a stream. */
static size_t
pull(struct input *input, uint8_t *into, size_t size)
{
	const size_t got =
		input->ended ? 0 : decompress_stream_read(input->stream, into, size, &input->fault);

	input->size += got;
	input->ended |= got < size;
	return got;
}

static size_t
pull_and_keep(struct input *input, uint8_t *into, size_t size)
{
	const size_t got = pull(input, into, size);

	if (!got || !input->keeping)
		return got;
	if (input->scratch_fd < 0)
		input->scratch_fd = scratch_open(&input->fault);
	if (input->scratch_fd < 0 || !scratch_write(input->scratch_fd, into, got, &input->fault)) {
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
	g_autofree uint8_t *buffer = NULL;

	while (input->size < offset && !input->ended) {
		if (!buffer)
			buffer = g_malloc(READ_SIZE);
		pull_and_keep(input, buffer, MIN(READ_SIZE, offset - input->size));
	}
}

static size_t
read_stream(struct input *input, uint64_t offset, uint8_t *into, size_t size)
{
	size_t done = 0;

	advance_to(input, offset);
	if (offset < input->kept) {
		done = MIN(size, input->kept - offset);
		if (!scratch_read(input->scratch_fd, offset - input->head_size, into, done,
				  &input->fault))
			return 0;
	}
	if (done == size || offset + done > input->size)
		return done;
	g_assert(offset + done == input->size); /* fails if input_stop_keeping() came too soon */
	return done + pull_and_keep(input, into + done, size - done);
}

static size_t
read_file(struct input *input, uint64_t offset, uint8_t *into, size_t size)
{
	if (offset >= input->size)
		return 0;
	size = MIN(size, input->size - offset);

	const ssize_t got = file_read_at(input->file.fd, input->file.start + offset, into, size);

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
read_head(struct input *input, GError **err)
{
	if (!(input->stream = decompress_stream_open(input->file, err)))
		return false;
	if (input->file.seekable && !decompress_stream_is_compressed(input->stream)) {
		g_clear_pointer(&input->stream, decompress_stream_close);
		input->size = input->file.length;
		input->head_size = read_file(input, 0, input->head, HEAD_SIZE);
	} else {
		input->kept = input->head_size = pull(input, input->head, HEAD_SIZE);
	}
	return input->head_size ||
	       fail(err, "%s", input->fault ? input->fault->message : "the file is empty");
}

static struct input *
input_new(void)
{
	struct input *input = g_new0(struct input, 1);

	pthread_mutex_init(&input->lock, NULL);
	input->file.fd = -1;
	input->scratch_fd = -1;
	input->keeping = true;
	return input;
}

struct input *
input_open_member(const struct members *members, const struct member_file *member, GError **err)
{
	const int fd = member_open(members, member);

	if (fd < 0)
		return fail_null(err, "%s", g_strerror(errno));

	g_autoptr(Input) input = input_new();

	input->file = (struct fd_range){ fd, true, member->offset, member->size };
	return read_head(input, err) ? g_steal_pointer(&input) : NULL;
}

static void
protect_members(const struct members *members)
{
	for (size_t i = 0; members->root && i < members->list->len; i++) {
		g_autofree char *path = member_real_path(members, members_at(members, i));
		struct stat file;

		if (stat(path, &file) == 0)
			outfile_protect(&file);
	}
}

/* Opens the one trace among the members, and takes ownership of them. */
static struct input *
open_trace_among(struct members *taken, trace_test is_trace, GError **err)
{
	g_autoptr(Members) members = taken;
	enum trace_files kind;

	if (!members || !find_trace(members, is_trace, &kind, err))
		return NULL;
	protect_members(members);
	if (kind == TRACE_FILES_ONE)
		return input_open_member(members, members_at(members, 0), err);

	struct input *input = input_new();

	input->is_session = kind == TRACE_FILES_SESSION;
	input->members = g_steal_pointer(&members);
	return input;
}

/* Opens the trace in an archive. Damage to the archive becomes that trace's fault, or the error. */
static struct input *
open_archive(struct input *taken, trace_test is_trace, GError **err)
{
	g_autoptr(Input) archive = taken;
	g_autoptr(GError) fault = NULL;
	g_autoptr(GError) error = NULL;
	struct members *members = members_of_archive(archive, &fault, &error);

	if (members)
		input_size(archive); /* a checksum comes last */

	struct input *inner = open_trace_among(members, is_trace, &error);
	const GError *cause = archive->fault && !(fault && inner) ? archive->fault : fault;

	if (!inner) {
		error_set(err, ERROR_FAILED, "%s", (cause ? cause : error)->message);
	} else if (cause) {
		g_clear_error(&inner->fault);
		inner->fault = g_error_copy(cause);
	}
	return inner;
}

static struct input *
open_path(const char *path, trace_test is_trace, GError **err)
{
	g_autoptr(Input) input = input_new();
	struct stat file;

	input->file.fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						: open(path, O_RDONLY | O_CLOEXEC);
	if (input->file.fd < 0 || fstat(input->file.fd, &file) != 0)
		return fail_null(err, "%s", g_strerror(errno));
	if (S_ISDIR(file.st_mode))
		return open_trace_among(members_of_directory(path, err), is_trace, err);
	outfile_protect(&file);
	/* Files under /proc and /sys claim to be empty, and can be read only once. */
	input->file.seekable = S_ISREG(file.st_mode) && file.st_size > 0 &&
			       lseek(input->file.fd, 0, SEEK_CUR) == 0;
	input->file.length = (uint64_t)file.st_size;
	return read_head(input, err) ? g_steal_pointer(&input) : NULL;
}

struct input *
input_open(const char *path, trace_test is_trace, GError **err)
{
	struct input *input = open_path(path, is_trace, err);

	for (int depth = 0; input && input_is_archive(input); depth++) {
		if (depth == MAX_NESTED_ARCHIVES) {
			input_close(input);
			return fail_null(err, "archives lie more than %d deep in one another",
					 MAX_NESTED_ARCHIVES);
		}
		input = open_archive(input, is_trace, err);
	}
	return input;
}

void
input_close(struct input *input)
{
	g_clear_pointer(&input->stream, decompress_stream_close);
	g_clear_pointer(&input->members, members_free);
	file_close(&input->file.fd);
	file_close(&input->scratch_fd);
	pthread_mutex_destroy(&input->lock);
	g_clear_error(&input->fault);
	g_free(input);
}

const struct members *
input_session(const struct input *input)
{
	return input->is_session ? input->members : NULL;
}

const struct members *
input_parts(const struct input *input)
{
	return input->is_session ? NULL : input->members;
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
