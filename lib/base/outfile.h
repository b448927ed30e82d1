/*
 * An outfile replaces its file atomically, and never replaces an input. The path "-" is standard
 * output, which is written directly, as are devices and pipes.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct outfile Outfile;

/* Opens an output, or returns NULL with an error. */
struct outfile *outfile_open(const char *path, GError **err);
/* Writes all the bytes. */
bool outfile_write(struct outfile *file, const void *bytes, size_t size, GError **err);
/* Writes `text` and empties it, once it has grown enough to be worth a system call. */
bool outfile_drain(struct outfile *file, GString *text, GError **err);
/* Returns the file that will be renamed, for a library to fill; NULL for a direct write. */
const char *outfile_temporary_path(const struct outfile *file);
/* Finishes the output, and renames it into place. */
bool outfile_commit(struct outfile *file, GError **err);
/* Frees the output. If it was not committed, the old file stays as it was. */
void outfile_free(struct outfile *file);

/* Opens, writes and commits an output in one call. */
bool outfile_save(const char *path, const void *bytes, size_t size, GError **err);

/* Names a file that no output may replace. */
void outfile_protect(const struct stat *input);
/* Removes every output that is not committed. A signal handler may call it. */
void outfile_abandon_all(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outfile, outfile_free)
