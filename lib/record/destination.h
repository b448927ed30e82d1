/*
 * A file that is written while a command runs. Unlike an outfile, it takes its name before it is
 * complete, so that it outlives a recorder that is killed; and since root may be writing it, it is
 * private, and is never reached through a symbolic link. Pipes and devices are written directly.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct destination;

/*
 * Opens a path, where "-" is standard output and NULL is standard error. Returns NULL on failure.
 */
struct destination *destination_open(const char *path, GError **err);
/* Whether it is a file that has yet to be published, and not a pipe or a device. */
bool destination_is_file(const struct destination *destination);
/* Gives the file its name. Until then, any file that had the name stays as it was. */
bool destination_publish(struct destination *destination, GError **err);
/* Writes all the bytes. This is an evtr_sink. */
bool destination_write(void *destination, const void *bytes, size_t size, GError **err);
/* Closes the file, and removes it if it was never published. */
void destination_free(struct destination *destination);
