/*
 * Reads a page, or sub-buffer, of the kernel's ring buffer:
 *
 *	u64 time | long commit | entries ... | long count of lost events, perhaps
 *
 * An entry starts with a word of 5 bits of type and 27 of time since the entry before. Types 1 to
 * 28 are records of that many words. libtraceevent's kbuffer reads the same, but trusts every
 * length in it.
 */
#pragma once

#include "lib/base/cursor.h"
#include "lib/trace/event.h"

#define PAGE_DELTA_BITS 27
#define PAGE_TYPE_BITS 5

enum entry_type {
	ENTRY_LONG_RECORD = 0,
	ENTRY_PADDING = 29,
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
};

struct page {
	const uint8_t *at, *end; /* the entries that are left */
	uint64_t time;		 /* of the last entry read */
	const uint8_t *record;	 /* at least 4 bytes */
	uint32_t record_size;
	bool big_endian;
	bool damaged;
};

/*
 * Starts a page. `bytes` is shorter than page_size if the file is truncated. It returns the number
 * of events lost before the page, which may be COUNT_UNKNOWN.
 */
uint64_t page_open(struct page *page, struct cursor bytes, size_t page_size, unsigned long_size);

/* Reads any entry but a short record, for page_next(). It returns true if the entry is a record. */
bool page_take_other(struct page *page, enum entry_type type, uint32_t delta);

/* Does as page_next() does, and more quickly if the page's byte order is given as a constant. */
static inline bool
page_next_as(struct page *page, bool big_endian)
{
	while (page->end - page->at >= 4) {
		const uint32_t word = load_u32(page->at, big_endian);
		const uint32_t type =
			big_endian ? word >> PAGE_DELTA_BITS : word % (1U << PAGE_TYPE_BITS);
		const uint32_t delta =
			big_endian ? word % (1U << PAGE_DELTA_BITS) : word >> PAGE_TYPE_BITS;

		page->at += 4;
		if (G_LIKELY(type - 1 < ENTRY_PADDING - 1 &&
			     page->end - page->at >= (ptrdiff_t)type * 4)) {
			page->time += delta;
			page->record = page->at;
			page->record_size = type * 4;
			page->at += page->record_size;
			return true;
		}
		if (page_take_other(page, type, delta))
			return true;
	}
	return false;
}

/* Moves to the next record. It returns false at the end of the page, or at damage. */
static inline bool
page_next(struct page *page)
{
	return page_next_as(page, page->big_endian);
}
