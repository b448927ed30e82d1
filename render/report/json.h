/*
 * These functions write the JSON that the page's script reads. It has no "<" in it. Times are
 * nanoseconds, or cycles, from the trace's first event.
 *
 * Long lists of whole numbers are strings. A number is any count of the last DIGITS, which are its
 * high part, and then one of the first LAST_DIGITS.
 */
#pragma once

#include "lib/analysis/timeline/timeline.h"
#include "lib/base/put.h"

#define DIGITS                                                                                     \
	"0123456789" G_CSET_A_2_Z G_CSET_a_2_z "+_"                                                \
	"!#$%&'()*,-.:;=>?@[]^`{|}~"
#define LAST_DIGITS 64
#define HIGH_DIGITS (sizeof(DIGITS) - 1 - LAST_DIGITS)
#define MAX_NAME_BYTES 160

/* Appends a number to a string of numbers. */
static inline void
append_number(GString *out, uint64_t value)
{
	char digits[2 * PUT_NUMBER_ROOM], *const end = digits + PUT_NUMBER_ROOM, *at = end;

	*--at = DIGITS[value % LAST_DIGITS];
	for (value /= LAST_DIGITS; value; value /= HIGH_DIGITS)
		*--at = DIGITS[LAST_DIGITS + value % HIGH_DIGITS];
	/* A copy of a fixed size is inlined. */
	put_done(out,
		 (char *)memcpy(put_room(out, PUT_NUMBER_ROOM), at, PUT_NUMBER_ROOM) + (end - at));
}

/* Appends the step from one number to another: doubled, and odd if it is negative. */
static inline void
append_step(GString *out, uint64_t from, uint64_t to)
{
	append_number(out, to >= from ? (to - from) * 2 : (from - to) * 2 + 1);
}

/* Returns a time as the page counts it. */
static inline uint64_t
offset_of(const struct timeline *timeline, ticks time)
{
	time -= MIN(time, timeline->origin);
	return timeline->hz == NS_PER_SECOND ? time : ticks_to_ns(time, timeline->hz);
}

/* Each of these appends `before`, and then its value. */

/* Appends up to `limit` bytes of a text, made safe. NULL is an empty text. */
void append_text(GString *out, const char *before, const char *text, size_t limit);
/* Does the same for a name from the trace. */
void append_name(GString *out, const char *before, const char *name);
/* Appends a number. */
void append_real(GString *out, const char *before, double value);
/* Appends a range's two times, with a comma between them. */
void append_times(GString *out, const char *before, const struct timeline *timeline,
		  struct range range);

/* Closes a list, and drops the comma that follows its last item. */
void close_list(GString *out, const char *bracket);
