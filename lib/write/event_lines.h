/* Events as the lines that `show` prints. */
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

/* The events are as a listing gives them. Stops once `out` is long; gives how many it did. */
size_t event_lines_append(GString *out, const struct line_style *style, const struct event *events,
			  size_t count, ticks previous, ticks first);
