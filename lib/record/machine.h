/* Reads what /proc and /sys say of the machine, and of the threads that already exist. */
#pragma once

#include <sys/types.h>

#include "lib/trace/event.h"

struct proc_thread {
	pid_t tid, pid;
	name_id name;
	enum prev_state state; /* PREV_PREEMPTED if it is runnable, and perhaps running */
	unsigned cpu;	       /* where it last ran */
};

struct cpu_mask {
	bool has[MAX_CPUS];
	uint32_t end; /* one more than the highest CPU in it */
};

/* Returns one more than the highest CPU that is present, whether online or not. */
uint32_t machine_cpus(void);
/* Returns the CPUs that are online now. */
struct cpu_mask machine_online_cpus(void);
/*
 * Returns false in a pid namespace, where tracepoints give other ids than we see, and threads
 * outside it all have the id 0.
 */
bool machine_ids_are_global(void);

/* Returns an array of struct proc_thread for one process, or for every process if `pid` is 0. */
GArray *machine_threads(pid_t pid);
/* Returns a thread's comm, or 0 if the thread has gone. */
name_id machine_thread_name(pid_t tid);

/* Runs on a CPU for a moment, so that whatever ran there is seen to switch out and in. */
void machine_force_switch(unsigned cpu);
