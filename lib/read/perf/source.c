#include "lib/read/perf/source.h"

#include <unistd.h>

#include "lib/base/file.h"

struct source *
source_new(struct input *input, const char *place)
{
	struct source *source = g_new0(struct source, 1);

	source->input = input;
	source->size = input ? input_size(input) : 0;
	source->place = g_strdup(place);
	return source;
}

struct source *
source_open(const char *directory, const char *name, GError **err)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *place = g_strconcat(name, ": ", NULL);
	struct input *input = input_open(path, err);

	if (!input) {
		g_prefix_error(err, "%s", place);
		return NULL;
	}

	struct source *source = source_new(input, place);

	source->owns_input = true;
	return source;
}

struct source *
source_new_scratch(const char *place, GError **err)
{
	const int scratch = scratch_open(err);

	if (scratch < 0)
		return NULL;

	struct source *source = source_new(NULL, place);

	source->scratch = scratch;
	return source;
}

void
source_free(void *self)
{
	struct source *source = self;

	if (!source->input)
		close(source->scratch);
	else if (source->owns_input)
		input_close(source->input);
	g_free(source->place);
	g_free(source);
}

size_t
source_read(const struct source *source, uint64_t offset, void *into, size_t size)
{
	if (source->input)
		return input_read(source->input, offset, into, size);

	const ssize_t got = file_read_at(source->scratch, offset, into, size);

	return (size_t)MAX(got, 0);
}

bool
source_append(struct source *scratch, const void *bytes, size_t size, GError **err)
{
	scratch->size += size;
	return scratch_write(scratch->scratch, bytes, size, err);
}

void
window_aim(struct window *window, const struct source *source, uint64_t end, size_t read_size)
{
	window->source = source;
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
	window->length = source_read(window->source, offset, window->bytes, wanted);
	return window->length >= size ? window->bytes : NULL;
}
