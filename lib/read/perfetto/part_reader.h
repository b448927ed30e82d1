/* Reads back the bundles that the index lists. */
#pragma once

#include "lib/read/perfetto/index.h"

/* Reads one CPU stream's parts. It starts zeroed, but for `stream`. */
struct part_reader {
	const struct cpu_stream *stream;
	size_t next;
	struct bundle_part *page;
	GByteArray *bytes;
};

/* Reads the next part, whose bytes are valid until the next call. Returns false at the end. */
bool part_reader_next(struct index *index, struct part_reader *reader, struct bundle_part *part,
		      struct cursor *bytes);
/* Frees the reader's buffers. */
void part_reader_clear(struct part_reader *reader);

/* Calls `visit` with the first `limit` parts of each CPU stream. */
void index_each(struct index *index, size_t limit, void (*visit)(void *self, struct cursor bytes),
		void *self);
