#include "lib/read/perfetto/packet_file.h"

#include <unistd.h>

#include "lib/base/decompressor.h"
#include "lib/base/file.h"
#include "lib/base/ratio.h"

#define OFFSET_BITS 58
#define BUFFER_BYTES (64 * 1024)
#define MAX_ZSTD_WINDOW_LOG 25

void
packet_file_init(struct packet_file *file, struct input *input)
{
	*file = (struct packet_file){ .input = input };
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++) {
		const uint64_t first = (uint64_t)(i + 1) << OFFSET_BITS;

		file->scratches[i] = (struct scratch){ .fd = -1, .range = { first, first } };
	}
}

void
packet_file_clear(struct packet_file *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++) {
		struct scratch *scratch = &file->scratches[i];

		file_close(&scratch->fd);
		g_clear_error(&scratch->fault);
		decompressor_free(scratch->deflate);
		decompressor_free(scratch->zstd);
	}
}

const GError *
packet_file_fault(const struct packet_file *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++)
		if (file->scratches[i].fault)
			return file->scratches[i].fault;
	return NULL;
}

size_t
packet_file_read(struct packet_file *file, uint64_t position, void *into, size_t size)
{
	if (!(position >> OFFSET_BITS))
		return input_read(file->input, position, into, size);

	struct scratch *scratch = &file->scratches[(position >> OFFSET_BITS) - 1];

	if (scratch->fault || position >= scratch->range.end)
		return 0;
	size = MIN(size, scratch->range.end - position);
	return scratch_read(scratch->fd, position - scratch->range.begin, into, size,
			    &scratch->fault)
		       ? size
		       : 0;
}

/* Returns up to `size` bytes, which last until the window next moves. */
static inline struct cursor
read_window(struct packet_file *file, uint64_t position, size_t size)
{
	if (position < file->window_position ||
	    position + size > file->window_position + file->window_size) {
		file->window_position = position;
		file->window_size = packet_file_read(file, position, file->window, WINDOW_BYTES);
	}

	const size_t at = position - file->window_position;

	return cursor_over(file->window + at, MIN(size, file->window_size - at), false);
}

struct cursor
packet_file_load(struct packet_file *file, GByteArray *bytes, uint64_t position, size_t size)
{
	if (bytes->len <= size)
		g_byte_array_set_size(bytes, (unsigned)size + 1);
	/* Small messages come in runs, which would take a system call each. */
	if (size <= WINDOW_BYTES / 2) {
		const struct cursor held = read_window(file, position, size);

		return cursor_over(memcpy(bytes->data, held.base, held.length), held.length, false);
	}
	return cursor_over(bytes->data, packet_file_read(file, position, bytes->data, size), false);
}

static uint64_t
append(struct scratch *scratch, const void *bytes, size_t size)
{
	if (!scratch->fault && scratch->fd < 0)
		scratch->fd = scratch_open(&scratch->fault);
	if (!scratch->fault)
		scratch_write(scratch->fd, bytes, size, &scratch->fault);
	scratch->range.end += size;
	return scratch->range.end - size;
}

uint64_t
packet_file_keep(struct packet_file *file, const void *bytes, size_t size)
{
	return append(&file->scratches[PIPELINE_MAX_WORKERS], bytes, size);
}

bool
packet_file_field(struct packet_file *file, struct byte_range *rest, struct wire_field *field,
		  struct byte_range *inside)
{
	if (rest->begin >= rest->end)
		return false;

	struct cursor c =
		read_window(file, rest->begin, MIN(WIRE_HEAD_BYTES, rest->end - rest->begin));

	if (!wire_head(&c, field) || (wire_has_bytes(field) && field->value > UINT32_MAX))
		return false;
	inside->begin = rest->begin + c.offset;
	rest->begin = inside->end = inside->begin + (wire_has_bytes(field) ? field->value : 0);
	return true;
}

bool
packet_file_find(struct packet_file *file, struct byte_range message, uint64_t key, uint64_t *value)
{
	struct byte_range inside;

	for (struct wire_field field; packet_file_field(file, &message, &field, &inside);) {
		if (field.key == key) {
			*value = field.value;
			return true;
		}
	}
	return false;
}

static struct decompressor *
start_decompressing(struct scratch *scratch, bool is_zstd)
{
	struct decompressor **kept = is_zstd ? &scratch->zstd : &scratch->deflate;

	if (*kept)
		decompressor_reset(*kept);
	else
		*kept = is_zstd ? decompressor_new_zstd(MAX_ZSTD_WINDOW_LOG)
				: decompressor_new_deflate();
	return *kept;
}

const char *
packet_file_decompress(struct packet_file *file, unsigned worker, struct byte_range packed,
		       bool is_zstd, struct byte_range *plain)
{
	struct scratch *scratch = &file->scratches[worker];
	struct decompressor *decompressor = start_decompressing(scratch, is_zstd);
	uint8_t in[BUFFER_BYTES], out[BUFFER_BYTES];
	const uint64_t size = packed.end - packed.begin;
	struct cursor pending = { 0 };
	enum progress progress = PROGRESS_MORE;

	plain->begin = plain->end = scratch->range.end;
	while (progress == PROGRESS_MORE && within_ratio(size, plain->end - plain->begin, 0)) {
		size_t made;

		if (!cursor_left(&pending)) {
			const size_t wanted = MIN(sizeof(in), packed.end - packed.begin);

			pending = cursor_over(in, packet_file_read(file, packed.begin, in, wanted),
					      false);
			packed.begin += pending.length;
		}
		progress = decompressor_step(decompressor, &pending, out, sizeof(out), &made);
		append(scratch, out, made);
		plain->end = scratch->range.end;
	}
	if (progress == PROGRESS_MORE)
		return "a packet " OVER_RATIO;
	return progress == PROGRESS_END ? NULL : "a compressed packet is damaged";
}
