/*
 * Time is whole ticks of the trace's clock, and is converted only for output. `hz` is that
 * clock's frequency; 0 means that it is unknown, and times then stay in cycles.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t ticks;

#define TICKS_MAX UINT64_MAX
#define NS_PER_SECOND UINT64_C(1000000000)
#define MAX_HZ 1e12
#define DURATION_UNITS 4

/* Orders times, or structures whose first member is one, for qsort() and the like. */
static inline int
ticks_compare(const void *left, const void *right)
{
	const ticks a = *(const ticks *)left, b = *(const ticks *)right;

	return (a > b) - (a < b);
}

/* A range runs from begin up to, but not including, end. */
struct range {
	ticks begin, end;
};

/* Returns the length of a range. */
static inline ticks
range_length(struct range r)
{
	return r.end - r.begin;
}

/* Tells whether a time is in the range. */
static inline bool
range_holds(struct range r, ticks time)
{
	return time >= r.begin && time < r.end;
}

/* Returns r with a margin of one part in `divisor` on each side, as far as there are times. */
static inline struct range
range_widen(struct range r, unsigned divisor)
{
	const ticks margin = range_length(r) / divisor;

	return (struct range){ r.begin - MIN(margin, r.begin),
			       r.end + MIN(margin, TICKS_MAX - r.end) };
}

/* Returns the part of r inside bounds, or else an empty range at their nearest edge. */
static inline struct range
range_clip(struct range r, struct range bounds)
{
	const ticks begin = MIN(MAX(r.begin, bounds.begin), bounds.end),
		    end = MIN(r.end, bounds.end);

	return (struct range){ begin, MAX(begin, end) };
}

/* Converts ticks to nanoseconds. It rounds and saturates, and changes nothing if hz is 0. */
uint64_t ticks_to_ns(ticks time, uint64_t hz);
/* Converts nanoseconds to ticks in the same way. */
ticks ticks_from_ns(uint64_t ns, uint64_t hz);

/* Returns "ns" or "cycles", the suffix of a key in CSV and JSON. */
const char *ticks_unit(uint64_t hz);

/* Names the unit that is 1000^thousands nanoseconds or cycles. There are DURATION_UNITS. */
const char *duration_unit(size_t thousands, bool is_time);
/* Appends a duration to three figures, as in "56.8 ms" or "1.20 Mcycles". */
void append_duration(GString *out, ticks duration, uint64_t hz);
/* Returns a new string that holds what append_duration() writes. */
char *duration_text(ticks duration, uint64_t hz);

/*
 * Reads a decimal such as "1.5", multiplies it by `scale`, and moves *text past it. It drops any
 * fraction that is left, and returns false if there is no number or it is too large.
 */
bool take_decimal(const char **text, uint64_t scale, uint64_t *value);

/* Parses a whole string such as "1.5ms". The units are ns, us, µs, ms and s. */
bool duration_parse(const char *text, uint64_t *ns);
