#include "tests/support/ring_buffer.h"

#include "tests/support/bytes.h"

#define DELTA_LIMIT (UINT64_C(1) << 27)

enum {
	LONG_RECORD = 0,
	LONGEST_SHORT_RECORD = 28,
	PADDING = 29,
	TIME_EXTEND = 30,
	TIME_STAMP = 31
};

struct ring_buffer
ring_buffer_new(const struct test_kernel *kernel, size_t page_size)
{
	return (struct ring_buffer){
		.kernel = kernel,
		.pages = g_string_new(NULL),
		.entries = g_string_new(NULL),
		.page_size = page_size,
	};
}

void
ring_buffer_end_page(struct ring_buffer *ring)
{
	/* The kernel adds its flags as an int, so a 64-bit word has their sign all through it. */
	const uint64_t flags = (ring->follows_loss ? (uint64_t)INT32_MIN : 0) |
			       (ring->lost ? UINT64_C(1) << 30 : 0);

	if (!ring->entries->len)
		return;
	put(ring->pages, ring->page_time, 8);
	put(ring->pages, ring->entries->len | flags, ring->kernel->long_size);
	put_all(ring->pages, ring->entries);
	put(ring->pages, ring->lost, ring->kernel->long_size);
	align(ring->pages, ring->page_size);
	g_string_truncate(ring->entries, 0);
	ring->follows_loss = false;
	ring->lost = 0;
}

static void
put_entry_header(struct ring_buffer *ring, uint64_t type, uint64_t delta)
{
	put(ring->entries, is_big_endian() ? type << 27 | delta : delta << 5 | type, 4);
}

/* Makes room for `size` bytes at `time`, and gives the delta that is left for their header. */
static uint64_t
advance(struct ring_buffer *ring, uint64_t time, size_t size)
{
	if (ring->entries->len + size + 48 > ring->page_size || time < ring->time)
		ring_buffer_end_page(ring);
	if (!ring->entries->len)
		ring->page_time = ring->time = time;

	const uint64_t delta = time - ring->time, value = tool_has("absolute") ? time : delta;

	ring->time = time;
	if (delta < DELTA_LIMIT)
		return delta;
	put_entry_header(ring, tool_has("absolute") ? TIME_STAMP : TIME_EXTEND,
			 value % DELTA_LIMIT);
	put(ring->entries, value / DELTA_LIMIT, 4);
	return 0;
}

void
ring_buffer_add(struct ring_buffer *ring, const struct step *step, uint64_t time)
{
	g_autoptr(GString) record = g_string_new(NULL);

	if (step_is(step, "lost")) {
		ring_buffer_end_page(ring);
		ring->follows_loss = true;
		ring->lost = (uint64_t)step_number(step, "count", 0);
	} else if (step_is(step, "dropped")) {
		ring->dropped = (uint64_t)step_number(step, "count", 1);
	} else if (step_is(step, "discard")) {
		const uint64_t delta = advance(ring, time, 12);

		put_entry_header(ring, PADDING, MAX(delta, 1));
		put(ring->entries, 12, 4);
		put(ring->entries, UINT64_MAX, 8);
	} else if (kernel_put_record(ring->kernel, record, step)) {
		const bool is_long = record->len > 4 * LONGEST_SHORT_RECORD;

		put_entry_header(ring, is_long ? LONG_RECORD : record->len / 4,
				 advance(ring, time, record->len));
		if (is_long)
			put(ring->entries, record->len + 4, 4);
		put_all(ring->entries, record);
		ring->events++;
	} else {
		tool_die("scenario: no such event: %s", step->event);
	}
}
