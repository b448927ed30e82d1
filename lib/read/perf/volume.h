/* Somewhere that records lie: the input, a file in its directory, or a scratch file of ours. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

struct volume {
	struct input *input; /* NULL for a scratch file */
	bool owns_input;
	int scratch;
	uint64_t size;
	char *place; /* what a message says before "offset" */
};

struct volume *volume_new(struct input *input, const char *place);
struct volume *volume_open(const struct members *parts, const struct member_file *part,
			   GError **err);
struct volume *volume_new_scratch(const char *place, GError **err);
void volume_free(void *self);

/* Short only at the end. */
size_t volume_read(const struct volume *volume, uint64_t offset, void *into, size_t size);
bool volume_append(struct volume *scratch, const void *bytes, size_t size, GError **err);

/* A view of part of a volume, which moves along it. All zeros is one that has read nothing. */
struct window {
	const struct volume *volume;
	uint64_t end;	  /* nothing is read from here on */
	size_t read_size; /* at a time, unless a record needs more */
	uint64_t offset;
	uint8_t *bytes;
	size_t length, capacity;
};

void window_aim(struct window *window, const struct volume *volume, uint64_t end, size_t read_size);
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
