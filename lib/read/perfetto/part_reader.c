#include "lib/read/perfetto/part_reader.h"

static bool
next_part(struct index *index, struct part_reader *reader, struct bundle_part *part)
{
	const struct cpu_stream *stream = reader->stream;
	const size_t page = reader->next / PAGE_PARTS, at = reader->next % PAGE_PARTS;
	const size_t page_bytes = PAGE_PARTS * sizeof(*part);

	if (reader->next == (size_t)stream->pages->len * PAGE_PARTS + stream->parts->len)
		return false;
	if (page == stream->pages->len) {
		*part = g_array_index(stream->parts, struct bundle_part, at);
		return true;
	}
	if (!reader->page)
		reader->page = g_malloc(page_bytes);
	if (!at && !packet_file_read(&index->file, g_array_index(stream->pages, uint64_t, page),
				     reader->page, page_bytes))
		return false;
	*part = reader->page[at];
	return true;
}

bool
part_reader_next(struct index *index, struct part_reader *reader, struct bundle_part *part,
		 struct cursor *bytes)
{
	if (!next_part(index, reader, part))
		return false;
	reader->next++;
	if (!reader->bytes)
		reader->bytes = g_byte_array_new();
	*bytes = packet_file_load(&index->file, reader->bytes, part->position, part->size);
	return true;
}

void
part_reader_clear(struct part_reader *reader)
{
	g_free(reader->page);
	g_clear_pointer(&reader->bytes, g_byte_array_unref);
}

void
index_each(struct index *index, size_t limit, void (*visit)(void *self, struct cursor bytes),
	   void *self)
{
	for (size_t i = 0; i < index->streams->len; i++) {
		struct part_reader reader = { .stream = index->streams->pdata[i] };
		struct bundle_part part;
		struct cursor bytes;

		while (reader.next < limit && part_reader_next(index, &reader, &part, &bytes))
			visit(self, bytes);
		part_reader_clear(&reader);
	}
}
