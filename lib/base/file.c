#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/error.h"

ssize_t
file_read_at(int fd, uint64_t offset, void *into, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t got =
			pread(fd, (char *)into + done, size - done, (off_t)(offset + done));

		if (got == 0)
			break;
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

ssize_t
file_read(int fd, void *into, size_t size)
{
	ssize_t got;

	while ((got = read(fd, into, size)) < 0 && errno == EINTR)
		continue;
	return got;
}

bool
file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t put = write(fd, (const char *)bytes + done, size - done);

		if (put >= 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool
file_write_failed(const char *name, GError **err)
{
	const char *cause = g_strerror(errno);

	return fail(err, "cannot write %s: %s", name, cause);
}

void
file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static bool
scratch_failed(GError **err)
{
	const char *cause = g_strerror(errno);

	return fail(err, "temporary file in %s: %s (TMPDIR names another folder)", g_get_tmp_dir(),
		    cause);
}

int
scratch_open(GError **err)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "evtranalyze-XXXXXX", NULL);
	const int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		scratch_failed(err);
	else
		unlink(path);
	return fd;
}

bool
scratch_write(int fd, const void *bytes, size_t size, GError **err)
{
	return file_write(fd, bytes, size) || scratch_failed(err);
}

bool
scratch_read(int fd, uint64_t offset, void *into, size_t size, GError **err)
{
	errno = EIO;
	return file_read_at(fd, offset, into, size) == (ssize_t)size || scratch_failed(err);
}

char *
path_suffix(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	const char *dot = strrchr(name, '.');

	return dot ? g_ascii_strdown(dot + 1, -1) : NULL;
}

char *
path_temporary_beside(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return g_build_filename(folder, ".evtranalyze-XXXXXX", NULL);
}
