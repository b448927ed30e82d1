/* The lines that are not events. */
#pragma once

#include "lib/read/text/scan.h"

enum remark_kind {
	REMARK_NOTHING, /* blank, a comment, or what a recorder says of itself */
	REMARK_LOSS,	/* `count` events of `cpu` were lost */
	REMARK_START,	/* what is left of the buffer of `cpu` starts here */
	REMARK_HEADER,	/* of a dump, in which `count` events were overwritten, or COUNT_UNKNOWN */
	REMARK_UNTIMED, /* a total from `perf record --off-cpu`, whose time is made up */
	REMARK_CHATTER,
	REMARK_BROKEN, /* plainly part of an event */
};

struct remark {
	enum remark_kind kind;
	uint16_t cpu;
	uint64_t count;
};

/* Even if an event follows the mark. A thread's name may start with # too. */
static inline bool
line_is_comment(const char *line)
{
	return line[0] == '#' && (line[1] == ' ' || line[1] == '#' || line[1] == '\n');
}

struct remark remark_read(struct token line);
/* Whether the text holds part of the body of a switch or a wake-up. */
bool holds_scheduler_field(struct token text);
/* Whether its first column in brackets is a number that no CPU may have. */
bool holds_cpu_past_limit(struct token line);
/* Whether the text holds a time such as "100.000070:". */
bool holds_timestamp(struct token text);
