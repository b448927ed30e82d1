#include "lib/record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"

struct destination {
	char *name;
	char *temporary; /* NULL once the file has its name */
	int fd;
};

static bool
open_temporary(struct destination *destination, GError **err)
{
	g_autofree char *temporary = path_temporary_beside(destination->name);

	destination->fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
	if (destination->fd < 0)
		return file_write_failed(destination->name, err);
	destination->temporary = g_steal_pointer(&temporary);
	return true;
}

static bool
is_trusted(const struct stat *file)
{
	return file->st_uid == geteuid() || file->st_uid == 0;
}

/* Opens a pipe or a device. It checks what was opened, since the name may have been moved. */
static bool
open_stream(struct destination *destination, const struct stat *entry, GError **err)
{
	const char *path = destination->name;
	struct stat opened;

	if (!S_ISDIR(entry->st_mode) && !is_trusted(entry))
		return fail(err, "%s is another user's link, pipe or device", path);
	destination->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (destination->fd < 0 && errno != ENOENT)
		return file_write_failed(destination->name, err);
	if (destination->fd >= 0 && fstat(destination->fd, &opened) == 0 &&
	    (S_ISFIFO(opened.st_mode) || S_ISCHR(opened.st_mode)))
		return true;
	return fail(err, "%s is %s", path,
		    S_ISLNK(entry->st_mode) ? "a symbolic link; give the path of the file itself"
					    : "not a file, a pipe or a character device");
}

static bool
open_path(struct destination *destination, GError **err)
{
	struct stat entry;

	if (lstat(destination->name, &entry) != 0)
		return errno == ENOENT && *destination->name
			       ? open_temporary(destination, err)
			       : file_write_failed(destination->name, err);
	if (!S_ISREG(entry.st_mode))
		return open_stream(destination, &entry, err);
	return access(destination->name, W_OK) == 0 ? open_temporary(destination, err)
						    : file_write_failed(destination->name, err);
}

struct destination *
destination_open(const char *path, GError **err)
{
	struct destination *destination = g_new0(struct destination, 1);
	bool opened;

	if (path && strcmp(path, "-") != 0) {
		*destination = (struct destination){ .name = g_strdup(path), .fd = -1 };
		opened = open_path(destination, err);
	} else {
		destination->name = g_strdup(path ? "standard output" : "standard error");
		destination->fd = fcntl(path ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
		opened = destination->fd >= 0 || file_write_failed(destination->name, err);
	}
	if (opened)
		return destination;
	destination_free(destination);
	return NULL;
}

bool
destination_is_file(const struct destination *destination)
{
	return destination->temporary;
}

bool
destination_publish(struct destination *destination, GError **err)
{
	if (destination->temporary && rename(destination->temporary, destination->name) != 0)
		return file_write_failed(destination->name, err);
	g_clear_pointer(&destination->temporary, g_free);
	return true;
}

bool
destination_write(void *self, const void *bytes, size_t size, GError **err)
{
	const struct destination *destination = self;

	return file_write(destination->fd, bytes, size) ||
	       file_write_failed(destination->name, err);
}

void
destination_free(struct destination *destination)
{
	file_close(&destination->fd);
	if (destination->temporary)
		unlink(destination->temporary);
	g_free(destination->temporary);
	g_free(destination->name);
	g_free(destination);
}
