#include "lib/read/perf/data_file.h"

#include <unistd.h>

#include "lib/base/file.h"

struct data_file *
data_file_new(struct input *input, const char *prefix)
{
	struct data_file *file = g_new0(struct data_file, 1);

	file->input = input;
	file->size = input ? input_size(input) : 0;
	file->prefix = g_strdup(prefix);
	return file;
}

struct data_file *
data_file_open(const struct members *parts, const struct member_file *part, GError **err)
{
	g_autofree char *prefix = g_strconcat(member_name(part), ": ", NULL);
	struct input *input = input_open_member(parts, part, err);

	if (!input) {
		g_prefix_error(err, "%s", prefix);
		return NULL;
	}

	struct data_file *file = data_file_new(input, prefix);

	file->owns_input = true;
	return file;
}

struct data_file *
data_file_new_scratch(const char *prefix, GError **err)
{
	const int scratch = scratch_open(err);

	if (scratch < 0)
		return NULL;

	struct data_file *file = data_file_new(NULL, prefix);

	file->scratch = scratch;
	return file;
}

void
data_file_free(void *self)
{
	struct data_file *file = self;

	if (!file->input)
		close(file->scratch);
	else if (file->owns_input)
		input_close(file->input);
	g_free(file->prefix);
	g_free(file);
}

size_t
data_file_read(const struct data_file *file, uint64_t offset, void *into, size_t size)
{
	if (file->input)
		return input_read(file->input, offset, into, size);

	const ssize_t got = file_read_at(file->scratch, offset, into, size);

	return (size_t)MAX(got, 0);
}

bool
data_file_append(struct data_file *scratch, const void *bytes, size_t size, GError **err)
{
	scratch->size += size;
	return scratch_write(scratch->scratch, bytes, size, err);
}

void
window_open(struct window *window, const struct data_file *file, uint64_t end, size_t read_size)
{
	window->file = file;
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

G_GNUC_NO_INLINE const uint8_t *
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
	window->length = data_file_read(window->file, offset, window->bytes, wanted);
	return window->length >= size ? window->bytes : NULL;
}
