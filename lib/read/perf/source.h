/* Somewhere that records lie: the input, a file in its directory, or a scratch file of ours. */
#pragma once

#include "lib/trace/input.h"

struct source {
	struct input *input; /* NULL for a scratch file */
	bool owns_input;
	int scratch;
	uint64_t size;
	char *place; /* what a message says before "offset" */
};

struct source *source_new(struct input *input, const char *place);
struct source *source_open(const char *directory, const char *name, GError **err);
struct source *source_new_scratch(const char *place, GError **err);
void source_free(void *source);

/* Short only at the end. */
size_t source_read(const struct source *source, uint64_t offset, void *into, size_t size);
bool source_append(struct source *scratch, const void *bytes, size_t size, GError **err);

/* A view of part of a source, which moves along it. All zeros is one that has read nothing. */
struct window {
	const struct source *source;
	uint64_t end;	  /* nothing is read from here on */
	size_t read_size; /* at a time, unless a record needs more */
	uint64_t offset;
	uint8_t *bytes;
	size_t length, capacity;
};

void window_aim(struct window *window, const struct source *source, uint64_t end, size_t read_size);
void window_clear(struct window *window);
const uint8_t *window_move(struct window *window, uint64_t offset, size_t size);

/* The bytes of a record, which last until the next call; NULL if they are not all there. */
static inline const uint8_t *
window_at(struct window *window, uint64_t offset, size_t size)
{
	const uint64_t skipped = offset - window->offset;

	if (G_LIKELY(skipped <= window->length && size <= window->length - skipped))
		return window->bytes + skipped;
	return window_move(window, offset, size);
}
