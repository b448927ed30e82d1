/*
 * A stream reads the records of one CPU in one instance, a few pages or one compressed chunk at a
 * time.
 */
#pragma once

#include "lib/read/tracedat/layout.h"
#include "lib/read/tracedat/page.h"

struct stream {
	struct page page; /* page.record is the current record */
	/* These say how many events were lost since the last record, and whether more were. */
	uint64_t lost;
	bool lost_uncounted;
	bool after_gap;	  /* events before this one are missing, but were not lost */
	bool lacks_start; /* its first events are not in the file, though the kernel kept them */
	struct cpu_data data;
	const struct layout *layout;

	uint8_t *buffer;
	size_t capacity, filled, used;
	size_t read_size, chunk_limit;
	uint64_t buffer_offset, next_offset; /* in the file */
	uint32_t chunks_left;
	bool ended;
};

/* Starts a stream, which shares a memory budget with the layout's others. Rewind it before use. */
void stream_init(struct stream *stream, const struct layout *layout, struct cpu_data data);
/* Frees the stream's buffers. */
void stream_clear(struct stream *stream);
/* Goes back to before the first record. */
void stream_rewind(struct stream *stream);

/*
 * Tells whether the file has fewer events than were read from the kernel, as after `trace-cmd
 * record -m`, which keeps only the last pages. It spoils the batch; rewind the stream afterwards.
 */
bool stream_lacks_events(struct stream *stream, struct batch *scratch);

/*
 * Moves to the first record of a later page, for stream_next(). It returns false if there is none.
 */
bool stream_next_page(struct stream *stream, struct batch *batch);

/* Moves to the next record, or returns false if there is none. It reports damage to the batch. */
static inline bool
stream_next(struct stream *stream, struct batch *batch, bool big_endian)
{
	return G_LIKELY(page_next_as(&stream->page, big_endian)) || stream_next_page(stream, batch);
}

/* Reports that the current record is damaged, and counts it as lost. */
void stream_reject(struct stream *stream, struct batch *batch, const char *why);
