/* Whole reads and writes on a descriptor, and scratch files. On failure errno is set. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Short only at the end of the file; -1 on failure. */
ssize_t file_read_at(int fd, uint64_t offset, void *into, size_t size);
bool file_write(int fd, const void *bytes, size_t size);

/* A private file under TMPDIR that has no name, so nothing is left behind; -1 on failure. */
int scratch_open(GError **err);
bool scratch_write(int fd, const void *bytes, size_t size, GError **err);
/* Reads back exactly what was written. */
bool scratch_read(int fd, uint64_t offset, void *into, size_t size, GError **err);

/* What follows the last dot in a path's last part, in lower case; NULL if there is no dot. */
char *path_suffix(const char *path);
