/* Classifies the lines that are not events. */
#pragma once

#include "lib/read/text/scan.h"

enum remark_kind {
	REMARK_NOTHING, /* blank, a comment, or what a recorder says of itself */
	REMARK_LOSS,	/* `count` events of `cpu` were lost */
	REMARK_START,	/* what is left of the buffer of `cpu` starts here */
	REMARK_HEADER,	/* a dump starts; `count` events were overwritten, or COUNT_UNKNOWN */
	REMARK_UNTIMED, /* a total from `perf record --off-cpu`, whose time is made up */
	REMARK_NOISE,
	REMARK_BROKEN, /* plainly part of an event */
};

struct remark {
	enum remark_kind kind;
	uint16_t cpu;
	uint64_t count;
};

/* Tells whether a line is a comment, even a commented-out event. A comm may start with # too. */
static inline bool
line_is_comment(const char *line)
{
	return line[0] == '#' && (line[1] == ' ' || line[1] == '#' || line[1] == '\n');
}

/* Classifies a line that is not an event. */
struct remark remark_read(struct token line);
/* Tells whether the text holds part of the body of a switch or a wake-up. */
bool holds_scheduler_field(struct token text);
/* Tells whether the line's first column in brackets is too large for a CPU. */
bool holds_cpu_past_limit(struct token line);
/* Tells whether the text holds a time such as "100.000070:". */
bool holds_timestamp(struct token text);
