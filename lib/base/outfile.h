/*
 * An output that replaces its file whole or not at all, and never replaces an input. The path
 * "-" is standard output; that, a device and a pipe are written directly.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct outfile Outfile;

struct outfile *outfile_open(const char *path, GError **err);
bool outfile_write(struct outfile *file, const void *bytes, size_t size, GError **err);
/* Writes `text` and empties it, once it has grown enough to be worth a system call. */
bool outfile_drain(struct outfile *file, GString *text, GError **err);
/* Puts the file in its place. */
bool outfile_commit(struct outfile *file, GError **err);
/* Without a commit, the old file stays as it was. */
void outfile_free(struct outfile *file);

/* Open, write and commit. */
bool outfile_save(const char *path, const void *bytes, size_t size, GError **err);

/* Names a file, or a directory and all below it, that no output may replace. */
void outfile_protect(const struct stat *input);
/* Removes every output that is not committed. Safe in a signal handler. */
void outfile_abandon_all(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outfile, outfile_free)
