/*
 * An input gives the bytes of a trace at any offset, from a file or a pipe, compressed or not. What
 * cannot be read twice is copied to a scratch file as it passes. Files are read, not mapped, so
 * memory stays small and a file that shrinks only looks truncated.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/cursor.h"

struct members;
struct member_file;

typedef struct input Input;

/* Tells whether an input is a trace that can be read. If it is not, the error says what it is. */
typedef bool (*trace_test)(const struct input *, GError **);

/*
 * Opens a file, or standard input for "-". A directory or an archive opens as the one file in it
 * that passes `is_trace`.
 */
struct input *input_open(const char *path, trace_test is_trace, GError **err);
/* Opens one file of a directory or an archive. */
struct input *input_open_member(const struct members *members, const struct member_file *member,
				GError **err);
/* Closes the input, and frees it. */
void input_close(struct input *input);

/*
 * Returns the files of a CTF trace or session, or else NULL. Such an input has no bytes of its own.
 */
const struct members *input_session(const struct input *input);
/* Returns the files from `perf record --threads`, with `data` first, or else NULL. */
const struct members *input_parts(const struct input *input);

/* Returns the first 64 KiB, or the whole input if it is shorter. */
struct cursor input_head(const struct input *input);

/*
 * Reads at an offset, from any thread. It returns fewer bytes only at the end. A failure looks like
 * an early end, which input_fault() explains.
 */
size_t input_read(struct input *input, uint64_t offset, void *into, size_t size);
/* Returns the input's size. For that it reads a pipe to its end. */
uint64_t input_size(struct input *input);
/* Returns the first failure to read, or NULL. */
const GError *input_fault(const struct input *input);

/* Promises that from now on the input is read once, front to back, so nothing need be kept. */
void input_stop_keeping(struct input *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_close)
