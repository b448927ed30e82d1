/*
 * An outfile replaces its file atomically, and never replaces an input. The path "-" is standard
 * output, which is written directly, as are devices and pipes.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct outfile Outfile;
/* No file of a set is replaced until all are written, so old and new ones are not mixed. */
typedef struct outfile_set OutfileSet;

/* Tells whether a path would be written directly, and not replaced. */
bool outfile_is_direct(const char *path);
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

/* Makes an empty set. */
struct outfile_set *outfile_set_new(void);
/* Opens an output that the set owns. It refuses a file that the set has already. */
struct outfile *outfile_set_open(struct outfile_set *set, const char *path, GError **err);
/* Opens such an output, and writes all of it. */
bool outfile_set_add(struct outfile_set *set, const char *path, const GString *text, GError **err);
/* Commits and frees the set's outputs. The first that was opened is the last to be replaced. */
bool outfile_set_commit(struct outfile_set *set, GError **err);
/* Does the same, but leaves one output open in the set. */
bool outfile_set_commit_except(struct outfile_set *set, const struct outfile *later, GError **err);
/* Frees the set. The old files of outputs that were not committed stay as they were. */
void outfile_set_free(struct outfile_set *set);

/* Names a file that no output may replace. Any thread may call it. */
void outfile_protect(const struct stat *input);
/* Removes every output that is not committed. A signal handler may call it. */
void outfile_abandon_all(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outfile, outfile_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutfileSet, outfile_set_free)
