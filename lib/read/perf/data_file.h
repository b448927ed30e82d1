/* A data file holds records. It is the input, a file in its directory, or a scratch file. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

struct data_file {
	struct input *input; /* NULL for a scratch file */
	bool owns_input;
	int scratch;
	uint64_t size;
	char *prefix; /* what a message says before "offset" */
};

/* Wraps an input, which the caller still owns. */
struct data_file *data_file_new(struct input *input, const char *prefix);
/* Opens a file of a perf.data directory. Returns NULL on failure. */
struct data_file *data_file_open(const struct members *parts, const struct member_file *part,
				 GError **err);
/* Makes an empty scratch file. Returns NULL on failure. */
struct data_file *data_file_new_scratch(const char *prefix, GError **err);
/* Frees a data file, and closes what it owns. */
void data_file_free(void *self);

/* Reads bytes and returns their number, which is short only at the end. */
size_t data_file_read(const struct data_file *file, uint64_t offset, void *into, size_t size);
/* Appends bytes to a scratch file. */
bool data_file_append(struct data_file *scratch, const void *bytes, size_t size, GError **err);

/* A window is a read buffer that slides along a data file. It starts zeroed. */
struct window {
	const struct data_file *file;
	uint64_t end;	  /* nothing is read from here on */
	size_t read_size; /* at a time, unless a record needs more */
	uint64_t offset;
	uint8_t *bytes;
	size_t length, capacity;
};

/* Points the window at a file, and keeps its buffer for reuse. */
void window_open(struct window *window, const struct data_file *file, uint64_t end,
		 size_t read_size);
/* Frees the buffer. */
void window_clear(struct window *window);
/* Refills the buffer from `offset`. This is the slow path of window_at(). */
const uint8_t *window_move(struct window *window, uint64_t offset, size_t size);

/* Returns bytes that are valid until the next call, or NULL if they are not all there. */
static inline const uint8_t *
window_at(struct window *window, uint64_t offset, size_t size)
{
	const uint64_t skipped = offset - window->offset;

	if (G_LIKELY(skipped <= window->length && size <= window->length - skipped))
		return window->bytes + skipped;
	return window_move(window, offset, size);
}
