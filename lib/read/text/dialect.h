/* What the start of a text tells of all of it. Each line is still read for what it is. */
#pragma once

#include "lib/read/linux/task_state.h"
#include "lib/read/text/lines.h"

struct dialect {
	const char *name;
	char *host, *kernel, *machine, *tracer;
	uint32_t cpus;
	bool in_cycles;
	size_t flag_count; /* see columns_read() */

	bool never_overwritten; /* says the first header */
	bool shuffled;		/* the lines are not in the order that any tool prints */

	struct state_layout states;
	/* trace-cmd and perf spelt a new kernel's states with the letters of an old one's. */
	bool mislettered;

	bool by_nuttx;
	bool has_instances;
	bool has_call_chains;
	bool has_switch_tracepoint;
	bool sees_every_thread; /* leave its CPU, by that tracepoint */
	bool own_threads_only;	/* perf's switch records are of chosen processes */
	bool marks_preemption;	/* in those records, which kernels before 4.17 do not */

	uint64_t events, chatter; /* lines of each, among those looked at */
	bool has_header;
};

/* Reads as far as it must, and rewinds the cutter. */
void dialect_learn(struct dialect *dialect, struct cutter *cutter);
void dialect_clear(struct dialect *dialect);

/* Not prose that quotes a trace, nor a log whose lines look a little like events. */
bool dialect_is_trace(const struct dialect *dialect);

/* The letter that the kernel would have printed for a state. */
static inline char
dialect_state_letter(const struct dialect *dialect, char letter)
{
	static const char printed[] = "WxXZ", meant[] = "IPZX";
	const char *found = dialect->mislettered && letter ? strchr(printed, letter) : NULL;

	if (found)
		return meant[found - printed];
	return letter;
}
