/*
 * Parses the columns that start an event's line. They have three layouts:
 *
 *	     Web Content-31    (     30) [002] d..2.  100.000070: sched_switch: BODY
 *	Web Cont-31      2d..2.  100.000070: sched_switch: BODY
 *	     Web Content    30/31    [002]   100.000070: sched:sched_switch: BODY
 *
 * The process and the flags are optional, and so is perf's CPU. A name can hold anything, so it
 * ends where all the rest can be read.
 */
#pragma once

#include "lib/read/text/scan.h"
#include "lib/trace/event.h"

enum layout {
	LAYOUT_FTRACE,
	LAYOUT_LATENCY,
	LAYOUT_PERF,
};

/* This says how a line names its event. */
enum naming {
	NAMING_PLAIN,	 /* "sched_switch:", perhaps after "sched:" */
	NAMING_CALL,	 /* "sys_read(" */
	NAMING_RETURN,	 /* "sys_read ->" */
	NAMING_FUNCTION, /* "schedule <-do_nanosleep" */
	NAMING_SAMPLE,	 /* "250000 cpu-clock:" */
	NAMING_RECORD,	 /* "PERF_RECORD_SWITCH" */
	NAMING_NONE,	 /* "Unknown type 412" */
};

enum tab_stop {
	STOP_CPU,
	STOP_FLAGS,
	STOP_TIME,
	STOP_EVENT,
	STOP_BODY,
	TAB_STOPS
};

/* Start with a zeroed one, and reuse it for every line. */
struct columns {
	struct token thread; /* the comm, padded, after any instance's name */
	task_id task;
	int32_t pid;
	uint16_t cpu;
	uint8_t flags; /* enum event_flags */
	bool in_cycles;
	ticks time; /* in nanoseconds, unless in_cycles */
	enum layout layout;
	enum naming naming;
	struct token event, body;
	size_t stops[TAB_STOPS]; /* where each column began in the last line */
};

/*
 * Reads a line's columns, and returns false if it is not an event. `flag_count` is needed only
 * where trace-cmd leaves no space between the flags and the time.
 */
bool columns_read(struct columns *columns, struct token line, size_t flag_count);
/* Turns the line's tabs into spaces, unless they are all within a name or a message. */
void columns_untab(struct token line, size_t flag_count);
/* Returns the comm without its padding or any instance's name. */
struct token columns_thread_name(const struct columns *columns);
/* Tells whether the line is indented further than a comm needs, as trace-cmd does for instances. */
bool columns_are_indented(const struct columns *columns);

/* Strips perf's terms and modifiers, as in "sched:sched_switch/call-graph=no/" or "cycles:k". */
struct token event_without_modifiers(struct token event);
/*
 * Returns the length of the system: that of "sched:" in "sched:sched_switch", and 0 in "cycles:u".
 */
size_t event_system_length(struct token event);

/* Reads a CPU's number, which must be below MAX_CPUS. */
static inline bool
take_cpu_number(const char **at, uint16_t *cpu)
{
	uint64_t number;

	if (!take_unsigned(at, &number) || number >= MAX_CPUS)
		return false;
	*cpu = (uint16_t)number;
	return true;
}
