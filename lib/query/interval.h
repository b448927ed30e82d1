/* The spellings of -i, and the ticks that they come to. */
#pragma once

#include "lib/base/ticks.h"

enum bound_kind {
	BOUND_OPEN,
	BOUND_ABSOLUTE,
	BOUND_FROM_FIRST,
	BOUND_FROM_LAST,
	BOUND_LENGTH,
};

struct bound {
	enum bound_kind kind;
	bool in_ticks; /* else nanoseconds */
	uint64_t value;
};

/* A zeroed interval is the whole trace. */
struct interval {
	struct bound begin, end;
};

/* Reads a value of -i. */
bool interval_parse(const char *text, struct interval *interval, GError **err);
/* Whether both ends are open. */
bool interval_is_whole(const struct interval *interval);
/* Whether an end is a time, which a trace that counts cycles must convert. */
bool interval_needs_frequency(const struct interval *interval);
/* Whether an end counts from the trace's last event. */
bool interval_needs_last(const struct interval *interval);
/* Returns the interval in ticks. An open end comes to 0 or TICKS_MAX. */
struct range interval_resolve(const struct interval *interval, ticks first, ticks last,
			      uint64_t hz);
/* Returns a value for -i that selects `range` of a trace whose first event is at `first`. */
char *interval_spell(struct range range, ticks first, uint64_t hz);
/* Returns one in the trace's own terms: seconds if it counts nanoseconds, or else cycles. */
char *interval_spell_absolute(struct range range, uint64_t hz);
