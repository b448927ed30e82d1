/*
 * The columns that start an event's line, in three layouts:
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

/* How a line names its event. */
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

/* Start with zeros, and use the same one for line after line. */
struct columns {
	struct token thread; /* its name, padded, and after any instance's */
	task_id task;
	int32_t pid;
	uint16_t cpu;
	uint8_t flags; /* enum event_flags */
	bool in_cycles;
	ticks time; /* else in nanoseconds */
	enum layout layout;
	enum naming naming;
	struct token event, body;
	size_t stops[TAB_STOPS]; /* where in its line each of these began */
};

/* `flag_count` is needed only where trace-cmd leaves no space between the flags and the time. */
bool columns_read(struct columns *columns, struct token line, size_t flag_count);
/* Turns the line's tabs into spaces, unless they are all within a name or a message. */
void columns_untab(struct token line, size_t flag_count);
struct token columns_thread_name(const struct columns *columns);
/* Further than a name needs, as trace-cmd does to make room for an instance's. */
bool columns_are_indented(const struct columns *columns);

/* Takes perf's terms and modifiers off "sched:sched_switch/call-graph=no/" or the same with ":k".
 */
struct token event_without_modifiers(struct token event);
/* The length of "sched:" in "sched:sched_switch"; 0 in "cycles:u". */
size_t event_system_length(struct token event);
