#include "lib/read/perfetto/pbfile.h"

#include <unistd.h>

#include "lib/base/decompressor.h"
#include "lib/base/file.h"
#include "lib/base/ratio.h"

#define OFFSET_BITS 58
#define PIECE_BYTES (64 * 1024)
#define MAX_ZSTD_WINDOW_LOG 25

void
pbfile_init(struct pbfile *file, struct input *input)
{
	*file = (struct pbfile){ .input = input };
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++) {
		const uint64_t first = (uint64_t)(i + 1) << OFFSET_BITS;

		file->scratches[i] = (struct scratch){ .fd = -1, .places = { first, first } };
	}
}

void
pbfile_clear(struct pbfile *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++) {
		struct scratch *scratch = &file->scratches[i];

		if (scratch->fd >= 0)
			close(scratch->fd);
		g_clear_error(&scratch->fault);
		decompressor_free(scratch->deflate);
		decompressor_free(scratch->zstd);
	}
}

const GError *
pbfile_fault(const struct pbfile *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file->scratches); i++)
		if (file->scratches[i].fault)
			return file->scratches[i].fault;
	return NULL;
}

size_t
pbfile_read(struct pbfile *file, uint64_t place, void *into, size_t size)
{
	if (!(place >> OFFSET_BITS))
		return input_read(file->input, place, into, size);

	struct scratch *scratch = &file->scratches[(place >> OFFSET_BITS) - 1];

	if (scratch->fault || place >= scratch->places.end)
		return 0;
	size = MIN(size, scratch->places.end - place);
	return scratch_read(scratch->fd, place - scratch->places.begin, into, size, &scratch->fault)
		       ? size
		       : 0;
}

static uint64_t
append(struct scratch *scratch, const void *bytes, size_t size)
{
	if (!scratch->fault && scratch->fd < 0)
		scratch->fd = scratch_open(&scratch->fault);
	if (!scratch->fault)
		scratch_write(scratch->fd, bytes, size, &scratch->fault);
	scratch->places.end += size;
	return scratch->places.end - size;
}

uint64_t
pbfile_keep(struct pbfile *file, const void *bytes, size_t size)
{
	return append(&file->scratches[PIPELINE_MAX_WORKERS], bytes, size);
}

bool
pbfile_field(struct pbfile *file, struct places *rest, struct wire_field *field,
	     struct places *inside)
{
	if (rest->begin >= rest->end)
		return false;

	const size_t wanted = MIN(WIRE_HEAD_BYTES, rest->end - rest->begin);

	if (rest->begin < file->window_place ||
	    rest->begin + wanted > file->window_place + file->window_size) {
		file->window_place = rest->begin;
		file->window_size = pbfile_read(file, rest->begin, file->window, WINDOW_BYTES);
	}

	const size_t at = rest->begin - file->window_place;
	struct cursor c =
		cursor_over(file->window + at, MIN(wanted, file->window_size - at), false);

	if (!wire_head(&c, field) || (wire_has_bytes(field) && field->value > UINT32_MAX))
		return false;
	inside->begin = rest->begin + c.offset;
	rest->begin = inside->end = inside->begin + (wire_has_bytes(field) ? field->value : 0);
	return true;
}

bool
pbfile_find(struct pbfile *file, struct places message, uint64_t key, uint64_t *value)
{
	struct places inside;

	for (struct wire_field field; pbfile_field(file, &message, &field, &inside);) {
		if (field.key == key) {
			*value = field.value;
			return true;
		}
	}
	return false;
}

static struct decompressor *
start_unpacking(struct scratch *scratch, bool is_zstd)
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
pbfile_unpack(struct pbfile *file, unsigned lane, struct places packed, bool is_zstd,
	      struct places *plain)
{
	struct scratch *scratch = &file->scratches[lane];
	struct decompressor *decompressor = start_unpacking(scratch, is_zstd);
	uint8_t in[PIECE_BYTES], out[PIECE_BYTES];
	const uint64_t size = packed.end - packed.begin;
	struct cursor piece = { 0 };
	enum progress progress = PROGRESS_MORE;

	plain->begin = plain->end = scratch->places.end;
	while (progress == PROGRESS_MORE && within_ratio(size, plain->end - plain->begin, 0)) {
		size_t made;

		if (!cursor_left(&piece)) {
			const size_t wanted = MIN(sizeof(in), packed.end - packed.begin);

			piece = cursor_over(in, pbfile_read(file, packed.begin, in, wanted), false);
			packed.begin += piece.length;
		}
		progress = decompressor_step(decompressor, &piece, out, sizeof(out), &made);
		append(scratch, out, made);
		plain->end = scratch->places.end;
	}
	if (progress == PROGRESS_MORE)
		return "a packet " OVER_RATIO;
	return progress == PROGRESS_END ? NULL : "a compressed packet is damaged";
}
