/* Which probes the scheduler model and the analyses understand. */
#pragma once

#include "lib/read/evtr/printf.h"
#include "lib/trace/event.h"

struct meaning {
	const char *format;
	enum event_kind kind;
	void (*decode)(const struct arguments *, struct event *);
};

struct meaning meaning_of(const char *format);
