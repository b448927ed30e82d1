/* This module formats events as the lines that `show` prints. */
#pragma once

#include "lib/query/query.h"

enum time_style {
	TIME_DELTA,    /* since the line before */
	TIME_RELATIVE, /* since the trace's first event */
	TIME_ABSOLUTE,
};

struct line_style {
	const struct query *query;
	enum time_style time;
	bool json;
};

/*
 * Appends a line for each event of a listing, until `out` is long, and returns how many it did.
 * `previous` is the time of the line before, and `first` that of the trace's first event.
 */
size_t event_lines_append(GString *out, const struct line_style *style, const struct event *events,
			  size_t count, ticks previous, ticks first);
