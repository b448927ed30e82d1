/* What /proc and /sys tell of the machine, and of the threads that were there before us. */
#pragma once

#include <sys/types.h>

#include "lib/trace/event.h"

struct living_thread {
	pid_t tid, pid;
	name_id name;
	enum prev_state state; /* PREV_PREEMPTED if it is runnable, and perhaps running */
	unsigned cpu;	       /* where it last ran */
};

struct cpu_mask {
	bool has[MAX_CPUS];
	uint32_t end; /* one more than the highest CPU in it */
};

/* Gives one more than the highest CPU that is present, whether online or not. */
uint32_t machine_cpus(void);
/* Gives the CPUs that are online now. */
struct cpu_mask machine_online_cpus(void);
/* In a pid namespace, tracepoints give other ids than we see, and strangers all have the id 0. */
bool machine_ids_are_global(void);

/* Of struct living_thread: the threads of a process, or with 0 those of every process. */
GArray *machine_threads(pid_t pid);
/* 0 if the thread has gone. */
name_id machine_thread_name(pid_t tid);

/* Runs there for a moment, so that whatever was running is seen to leave and come back. */
void machine_visit(unsigned cpu);
