/* Opens the files that a trace names, if they are regular files. Its paths may lead anywhere. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* Opens a regular file as an input, and describes it. Returns -1 for anything else. */
int regular_file_open(const char *path, struct stat *status);
/* Returns the contents of a regular file, or NULL if it is none or is over 128 MiB. */
GString *regular_file_read(const char *path, struct stat *status);
/* Returns a path in a tree of build ids, such as FOLDER/.build-id/ab/cdef, and then `ending`. */
char *build_id_path(const char *folder, const char *build_id, const char *ending);
/* Returns the same for perf's cache of build ids. */
char *build_id_cache_path(const char *build_id, const char *ending);
