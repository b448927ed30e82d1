/* Reads and writes whole buffers on a descriptor, and makes scratch files. A failure sets errno. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Reads at an offset. It returns less than `size` only at the end of the file, and -1 on failure.
 */
ssize_t file_read_at(int fd, uint64_t offset, void *into, size_t size);
/* Reads what there is now, as read() does, but is not stopped by a signal. */
ssize_t file_read(int fd, void *into, size_t size);
/* Writes all the bytes, or returns false. */
bool file_write(int fd, const void *bytes, size_t size);
/* Makes errno the error of writing the file that has this name, and returns false. */
bool file_write_failed(const char *name, GError **err);

/* Closes a descriptor unless it is negative, and sets it to -1. */
void file_close(int *fd);

/* Opens an unlinked private file under TMPDIR, so nothing is left behind. Returns -1 on failure. */
int scratch_open(GError **err);
/* Appends all the bytes to a scratch file. */
bool scratch_write(int fd, const void *bytes, size_t size, GError **err);
/* Reads exactly `size` bytes back from a scratch file. */
bool scratch_read(int fd, uint64_t offset, void *into, size_t size, GError **err);

/* Returns a copy of the file name's extension in lower case, or NULL if it has no dot. */
char *path_suffix(const char *path);
/* Returns a template for g_mkstemp() of a hidden file in the same folder. */
char *path_temporary_beside(const char *path);
