#include "lib/read/perf/volume.h"

#include <unistd.h>

#include "lib/base/file.h"

struct volume *
volume_new(struct input *input, const char *place)
{
	struct volume *volume = g_new0(struct volume, 1);

	volume->input = input;
	volume->size = input ? input_size(input) : 0;
	volume->place = g_strdup(place);
	return volume;
}

struct volume *
volume_open(const struct members *parts, const struct member_file *part, GError **err)
{
	g_autofree char *place = g_strconcat(member_name(part), ": ", NULL);
	struct input *input = input_open_member(parts, part, err);

	if (!input) {
		g_prefix_error(err, "%s", place);
		return NULL;
	}

	struct volume *volume = volume_new(input, place);

	volume->owns_input = true;
	return volume;
}

struct volume *
volume_new_scratch(const char *place, GError **err)
{
	const int scratch = scratch_open(err);

	if (scratch < 0)
		return NULL;

	struct volume *volume = volume_new(NULL, place);

	volume->scratch = scratch;
	return volume;
}

void
volume_free(void *self)
{
	struct volume *volume = self;

	if (!volume->input)
		close(volume->scratch);
	else if (volume->owns_input)
		input_close(volume->input);
	g_free(volume->place);
	g_free(volume);
}

size_t
volume_read(const struct volume *volume, uint64_t offset, void *into, size_t size)
{
	if (volume->input)
		return input_read(volume->input, offset, into, size);

	const ssize_t got = file_read_at(volume->scratch, offset, into, size);

	return (size_t)MAX(got, 0);
}

bool
volume_append(struct volume *scratch, const void *bytes, size_t size, GError **err)
{
	scratch->size += size;
	return scratch_write(scratch->scratch, bytes, size, err);
}

void
window_aim(struct window *window, const struct volume *volume, uint64_t end, size_t read_size)
{
	window->volume = volume;
	window->end = end;
	window->read_size = read_size;
	window->length = 0;
}

void
window_clear(struct window *window)
{
	g_free(window->bytes);
	*window = (struct window){ 0 };
}

const uint8_t *
window_move(struct window *window, uint64_t offset, size_t size)
{
	if (offset > window->end || size > window->end - offset)
		return NULL;

	const size_t wanted = MIN(MAX(size, window->read_size), window->end - offset);

	if (wanted > window->capacity) {
		g_free(window->bytes);
		window->bytes = g_malloc(wanted);
		window->capacity = wanted;
	}
	window->offset = offset;
	window->length = volume_read(window->volume, offset, window->bytes, wanted);
	return window->length >= size ? window->bytes : NULL;
}
