/*
 * This fills one CPU's pages of ftrace's ring buffer. It shares no code with the reader. Beside the
 * words of kernel.h:
 *
 *	absolute	absolute time stamps in place of time extends
 *
 * More events:
 *
 *	discard		a record that the kernel took back
 *	dropped count=	in the CPU's statistics only
 */
#pragma once

#include "tests/support/kernel.h"

struct ring_buffer {
	const struct test_kernel *kernel;
	GString *pages, *entries; /* the entries of the page being filled */
	size_t page_size;
	uint64_t page_time, time, events, dropped;
	bool follows_loss;
	uint64_t lost; /* 0 if the count is not stored */
};

/* Returns an empty buffer with pages of this size. */
struct ring_buffer ring_buffer_new(const struct test_kernel *kernel, size_t page_size);
/* Adds a step's record. `time` is in ticks of the buffer's clock. */
void ring_buffer_add(struct ring_buffer *ring, const struct step *step, uint64_t time);
/* Moves the entries, if there are any, to `pages`. */
void ring_buffer_end_page(struct ring_buffer *ring);
