/*
 * A scenario is a made-up run of a machine. The write-* tools encode it in each format, so one test
 * asks the same of all of them. Lines are split into words as a shell would:
 *
 *	thread TID NAME [PRIO]		from here on; otherwise it is "tTID", of priority 120
 *	TIME cpuN EVENT KEY=VALUE...	TIME, such as 100us, counts from 100 s after boot
 *
 *	switch prev= next= state=	state is R, R+, S (the default), D, T, I, X or Z
 *	waking pid=, wakeup pid=, wakeup_new pid=	each with target= (by default this CPU)
 *	fork child=, exec, exit, free pid=, migrate pid= from= to=
 *	setprio pid= was= now=		an inherited priority; give the thread's own line too
 *	attach pid= path= root=		a move to a cgroup; root= is its hierarchy, by default 0
 *	lost count=			just before this CPU's next event; the count is optional
 *	irq_entry irq= name=, irq_exit irq=, softirq_entry vec=, softirq_exit vec=
 *	vector_entry name=, vector_exit name=	local_timer, reschedule, irq_work,
 *					call_function or call_function_single
 *	timer_entry function= hrtimer= now=, timer_exit
 *	timer_start function= hrtimer= soft= expires=	in nanoseconds, on the timer's own clock
 *	frequency cpu= state=, idle cpu= state=, blocked_reason pid= function= iowait=
 *	suspend, resume, offline cpu=, online cpu=
 *	sys_enter id= arg0=, sys_exit id= ret=, lock_begin addr= flags=, lock_end addr=
 *	stack frames=inner,outer	of the event before it
 *	mark text=
 *
 * Any event takes in=hardirq or in=softirq, and task=, which is otherwise the thread that last
 * came to its CPU. A tool may know more events and keys.
 */
#pragma once

#include <stdint.h>

#include "tests/support/tool.h"

struct step {
	uint64_t ns;
	unsigned cpu;
	const char *event;
	uint64_t task;
	char **words;	   /* KEY=VALUE, ending with NULL */
	GHashTable *names; /* as they stood at this step */
};

struct scenario {
	struct step *steps; /* in the order written */
	size_t count;
	unsigned cpus;
};

/* Reads standard input; the result lasts until exit. It exits on a mistake in the scenario. */
const struct scenario *scenario_read(void);

/* Returns whether the step is this event. */
bool step_is(const struct step *step, const char *event);
/* Does the same, but "vector_entry reschedule" must match the step's name= too. */
bool step_matches(const struct step *step, const char *event);
/* Returns the value of a key, or `otherwise` if the step has none. */
const char *step_text(const struct step *step, const char *key, const char *otherwise);
/* Returns a key's value as a number, which may be negative or start with 0x. */
int64_t step_number(const struct step *step, const char *key, int64_t otherwise);
/*
 * Does the same, but task= and old= default to the step's task, and target= and from= to its CPU.
 * "%KEY" gives the priority of the thread that KEY names.
 */
int64_t step_field(const struct step *step, const char *key, int64_t otherwise);
/* Returns in= as the bits of a Linux record's common_flags. */
unsigned step_context_flags(const struct step *step);
/* Splits frames= at its commas. The caller frees the result. */
GStrv step_frames(const struct step *step);
/* Returns a thread's name at this step. Thread 0 is swapper/N. */
const char *step_name(const struct step *step, uint64_t tid);
