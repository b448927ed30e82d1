/*
 * The bytes of a trace, from a file or a pipe, compressed or not, at any offset. What cannot be
 * read twice is kept in a scratch file as it passes. Files are read, not mapped, so memory stays
 * small and a file that shrinks is only cut short.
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
struct input *input_open_member(const struct members *members, const struct member_file *member,
				GError **err);
void input_close(struct input *input);

/*
 * A trace that is several files has no bytes of its own. These give its files, or else NULL: those
 * of CTF traces, and those of `perf record --threads`, with `data` first.
 */
const struct members *input_session(const struct input *input);
const struct members *input_parts(const struct input *input);

/* The first 64 KiB, or all there is. */
struct cursor input_head(const struct input *input);

/* Short only at the end. A failure is an early end, which input_fault() explains. Any thread. */
size_t input_read(struct input *input, uint64_t offset, void *into, size_t size);
/* Reads a pipe to its end. */
uint64_t input_size(struct input *input);
const GError *input_fault(const struct input *input);

/* Promises that from now on the input is read once, front to back, so nothing need be kept. */
void input_stop_keeping(struct input *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_close)
