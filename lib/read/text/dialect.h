/* Learns how a text was printed from its first lines. Each line is still parsed on its own. */
#pragma once

#include "lib/read/linux/task_state.h"
#include "lib/read/text/lines.h"

struct dialect {
	const char *name;
	const char *host, *kernel, *machine, *tracer;
	uint32_t cpus;
	bool in_cycles;
	size_t flag_count; /* see columns_read() */

	bool never_overwritten; /* the first header says so */
	bool shuffled;		/* the lines are not in the order that any tool prints */

	struct state_layout states;
	/* trace-cmd and perf spelt a new kernel's states with the letters of an old one's. */
	bool mislettered;

	bool by_nuttx;
	bool has_instances;
	bool has_call_chains;
	bool has_switch_tracepoint;
	bool sees_every_thread; /* sched_switch shows every thread's switch-out */
	bool own_threads_only;	/* perf's switch records are of chosen processes */
	bool marks_preemption;	/* those records do so since Linux 4.17 */

	uint64_t events, noise; /* how many of the lines looked at are events, and are not */
	bool has_header;
};

/* Reads as much of the text as it needs, and then rewinds the chunker. */
void dialect_learn(struct dialect *dialect, struct chunker *chunker);

/* Tells whether the text is a trace, and not prose that quotes one or a log that resembles one. */
bool dialect_is_trace(const struct dialect *dialect);

/* Returns the letter that the kernel would have printed for a state. */
static inline char
dialect_state_letter(const struct dialect *dialect, char letter)
{
	static const char printed[] = "WxXZ", meant[] = "IPZX";
	const char *found = dialect->mislettered && letter ? strchr(printed, letter) : NULL;

	if (found)
		return meant[found - printed];
	return letter;
}
