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

typedef struct input Input;

/* The path "-" is standard input. */
struct input *input_open(const char *path, GError **err);
void input_close(struct input *input);

/* The path if the input is a directory, which has no bytes; else NULL. */
const char *input_directory(const struct input *input);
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
