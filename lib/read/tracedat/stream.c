#include "lib/read/tracedat/stream.h"

#include <inttypes.h>

/*
 * All streams share these budgets: one for read-ahead, which should fit the cache, and one for
 * chunks.
 */
#define READ_BUDGET (2U << 20)
#define CHUNK_BUDGET (64U << 20)
#define MAX_READ_SIZE (64U << 10)
/* trace-cmd puts ten pages in a chunk. */
#define MIN_CHUNK_PAGES 16
/* At best, zstd spends four bytes on 128 KiB. */
#define MAX_CHUNK_RATIO 32768

void
stream_init(struct stream *stream, const struct layout *layout, struct cpu_data data)
{
	const size_t pages = MIN(READ_BUDGET / layout->cpus->len, MAX_READ_SIZE) / data.page_size;

	*stream = (struct stream){
		.data = data,
		.layout = layout,
		.read_size = MAX(pages, 1) * data.page_size,
		.chunk_limit =
			MAX(CHUNK_BUDGET / layout->cpus->len, MIN_CHUNK_PAGES * data.page_size),
	};
}

void
stream_clear(struct stream *stream)
{
	g_free(stream->buffer);
}

void
stream_rewind(struct stream *stream)
{
	static const uint8_t nothing[1];

	stream->page = (struct page){ .at = nothing, .end = nothing };
	stream->lost = stream->filled = stream->used = 0;
	stream->lost_uncounted = stream->ended = false;
	stream->after_gap = stream->lacks_start;
	stream->next_offset = stream->data.offset;
	stream->chunks_left = 0;
}

static void
add_loss(struct stream *stream, uint64_t count)
{
	if (count >= COUNT_UNKNOWN - stream->lost)
		stream->lost_uncounted = true;
	else
		stream->lost += count;
}

static void
report(struct stream *stream, struct batch *batch, uint64_t offset, const char *why)
{
	batch_damage(batch, "offset %" PRIu64 ": CPU %u: %s", offset, stream->data.cpu, why);
	stream->lost_uncounted = true;
}

/* Returns the file offset of a byte. For a compressed byte it returns that of its chunk. */
static uint64_t
offset_of(const struct stream *stream, const uint8_t *at)
{
	return stream->buffer_offset +
	       (stream->data.in_chunks ? 0 : (uint64_t)(at - stream->buffer));
}

void
stream_reject(struct stream *stream, struct batch *batch, const char *why)
{
	report(stream, batch, offset_of(stream, stream->page.record), why);
}

static void
stop_at_cut(struct stream *stream, struct batch *batch)
{
	report(stream, batch, input_size(stream->layout->input), "the file is cut short");
	stream->ended = true;
}

static void
make_room(struct stream *stream, size_t size)
{
	if (size <= stream->capacity)
		return;
	g_free(stream->buffer);
	stream->buffer = g_malloc(size + SHORT_PAYLOAD);
	stream->capacity = size;
}

static void
read_pages(struct stream *stream, struct batch *batch)
{
	const uint64_t left = stream->data.offset + stream->data.size - stream->next_offset;
	const size_t size = MIN(MIN(left, stream->read_size), input_size(stream->layout->input));

	make_room(stream, size);
	stream->filled =
		input_read(stream->layout->input, stream->next_offset, stream->buffer, size);
	stream->next_offset += stream->filled;
	stream->ended = stream->filled == left;
	/* The pages that remain are read first, so that the loss comes after them. */
	if (!stream->filled && size)
		stop_at_cut(stream, batch);
}

static bool
read_chunk_count(struct stream *stream)
{
	uint8_t count[4];

	if (input_read(stream->layout->input, stream->next_offset, count, 4) != 4)
		return false;
	stream->chunks_left = load_u32(count, stream->layout->data->kernel.big_endian);
	stream->next_offset += 4;
	return true;
}

static void
unpack_chunk(struct stream *stream, struct block block, struct batch *batch)
{
	const bool fits =
		block.plain <= stream->chunk_limit && block.plain / MAX_CHUNK_RATIO <= block.packed;

	if (fits)
		make_room(stream, block.plain);
	if (fits && unpacker_run(stream->layout->unpacker, block, stream->buffer))
		stream->filled = block.plain;
	else
		report(stream, batch, block.offset, "a compressed chunk is damaged");
	stream->next_offset = block_end(block);
	stream->chunks_left--;
}

static void
read_chunk(struct stream *stream, struct batch *batch)
{
	struct input *input = stream->layout->input;
	const bool big_endian = stream->layout->data->kernel.big_endian;
	/* Some versions of trace-cmd leave the count of chunks out of the size. */
	const uint64_t end = stream->data.offset + stream->data.size + 4;
	struct block block;

	if (stream->next_offset == stream->data.offset && !read_chunk_count(stream)) {
		stop_at_cut(stream, batch);
		return;
	}
	if (stream->next_offset + BLOCK_HEADER_SIZE > end && !stream->chunks_left) {
		stream->ended = true;
	} else if (!block_read(input, stream->next_offset, big_endian, &block) ||
		   MIN(block_end(block), end) > input_size(input)) {
		stop_at_cut(stream, batch);
	} else if (!block.packed || block_end(block) > end) {
		report(stream, batch, block.offset, "the size of a compressed chunk is damaged");
		stream->ended = true;
	} else {
		unpack_chunk(stream, block, batch);
	}
}

static bool
refill(struct stream *stream, struct batch *batch)
{
	stream->filled = stream->used = 0;
	while (!stream->filled && !stream->ended && stream->data.size) {
		stream->buffer_offset = stream->next_offset;
		(stream->data.in_chunks ? read_chunk : read_pages)(stream, batch);
	}
	return stream->filled;
}

static bool
is_at_cut(const struct stream *stream)
{
	return !stream->data.in_chunks && stream->used == stream->filled &&
	       stream->filled % stream->data.page_size &&
	       stream->next_offset == input_size(stream->layout->input);
}

bool
stream_next_page(struct stream *stream, struct batch *batch)
{
	const struct kernel *kernel = &stream->layout->data->kernel;

	do {
		if (stream->page.damaged && is_at_cut(stream))
			stop_at_cut(stream, batch);
		else if (stream->page.damaged)
			report(stream, batch, offset_of(stream, stream->page.at),
			       "a page of the ring buffer is damaged");
		if (stream->used == stream->filled && !refill(stream, batch)) {
			add_loss(stream, stream->data.lost_at_end);
			return false;
		}

		const struct cursor bytes =
			cursor_over(stream->buffer + stream->used,
				    MIN(stream->filled - stream->used, stream->data.page_size),
				    kernel->big_endian);

		stream->used += bytes.length;
		add_loss(stream, page_open(&stream->page, bytes, stream->data.page_size,
					   kernel->long_size));
	} while (!page_next(&stream->page));
	return true;
}

bool
stream_lacks_events(struct stream *stream, struct batch *scratch)
{
	const uint64_t expected = stream->data.events_read;
	const bool big_endian = stream->layout->data->kernel.big_endian;
	uint64_t count = 1;

	stream_rewind(stream);
	if (!expected || !stream_next(stream, scratch, big_endian))
		return false;

	const uint64_t first_offset = stream->buffer_offset;
	const uint64_t buffers = stream->data.in_chunks
					 ? stream->chunks_left + UINT64_C(1)
					 : (stream->data.size - 1) / stream->filled + 1;
	bool more;

	while ((more = stream_next(stream, scratch, big_endian)) &&
	       stream->buffer_offset == first_offset)
		count++;
	/*
	 * -m drops at least a third, so the first buffer usually shows that the rest need no count.
	 */
	if (buffers > 2 && count >= (expected - expected / 4) / buffers)
		return false;
	for (; more; more = stream_next(stream, scratch, big_endian))
		count++;
	return count < expected && !stream->lost && !stream->lost_uncounted;
}
