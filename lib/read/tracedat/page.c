#include "lib/read/tracedat/page.h"

#define COMMIT_EVENTS_LOST (UINT32_C(1) << 31)
#define COMMIT_COUNT_STORED (UINT32_C(1) << 30)
#define COMMIT_SIZE_MASK (COMMIT_COUNT_STORED - 1)
/* An absolute time stamp has only this many bits. */
#define STAMP_RANGE (UINT64_C(1) << (32 + PAGE_DELTA_BITS))

uint64_t
page_open(struct page *page, struct cursor bytes, size_t page_size, unsigned long_size)
{
	const uint64_t time = cursor_u64(&bytes);
	const uint32_t commit = (uint32_t)cursor_unsigned(&bytes, long_size);
	const size_t size = commit & COMMIT_SIZE_MASK;

	*page = (struct page){ .at = bytes.base, .end = bytes.base, .time = time };
	page->big_endian = bytes.big_endian;
	page->damaged = bytes.overrun || size > cursor_left(&bytes) || size % 4;
	if (bytes.overrun || size > page_size - bytes.offset)
		return 0;
	page->at += bytes.offset;
	page->end = page->at + MIN(size, cursor_left(&bytes));
	if (!(commit & COMMIT_EVENTS_LOST))
		return 0;
	cursor_take(&bytes, size);

	const uint64_t count = cursor_unsigned(&bytes, long_size);

	return commit & COMMIT_COUNT_STORED && count ? count : COUNT_UNKNOWN;
}

static uint64_t
absolute_time(uint64_t stamp, uint64_t before)
{
	const uint64_t high_bits = before & ~(STAMP_RANGE - 1);

	stamp |= high_bits;
	return high_bits && stamp < before && before - stamp > STAMP_RANGE / 2 ? stamp + STAMP_RANGE
									       : stamp;
}

static bool
give_up(struct page *page)
{
	page->damaged = true;
	page->end = page->at;
	return false;
}

bool
page_take_other(struct page *page, enum entry_type type, uint32_t delta)
{
	struct cursor c = cursor_over(page->at, (size_t)(page->end - page->at), page->big_endian);
	const uint64_t word = cursor_u32(&c);

	if (type == ENTRY_PADDING && !delta) {
		page->at = page->end;
		return false;
	}
	if (type == ENTRY_TIME_EXTEND) {
		page->time += (word << PAGE_DELTA_BITS) + delta;
	} else if (type == ENTRY_TIME_STAMP) {
		page->time = absolute_time((word << PAGE_DELTA_BITS) + delta, page->time);
	} else if (type == ENTRY_PADDING ? word >= 4 : type == ENTRY_LONG_RECORD && word >= 8) {
		/* Padding is a record that was discarded. The length counts its own word. */
		page->time += delta;
		page->record_size = (uint32_t)word - 4;
		page->record = cursor_take(&c, (word - 1) / 4 * 4);
	} else {
		return give_up(page);
	}
	if (c.overrun)
		return give_up(page);
	page->at += c.offset;
	return type == ENTRY_LONG_RECORD;
}
