/* Reads what /proc and /sys say of the machine, and of the threads that already exist. */
#pragma once

#include <sys/types.h>

#include "lib/trace/event.h"

#define MAX_CORE_PMUS 4

struct proc_thread {
	pid_t tid, pid;
	name_id name;
	enum prev_state state; /* PREV_PREEMPTED if it is runnable, and perhaps running */
	unsigned cpu;	       /* where it last ran */
	priority prio;
};

struct cpu_mask {
	bool has[MAX_CPUS];
	uint32_t end; /* one more than the highest CPU in it */
};

/* Returns a file of /proc or /sys without its last newline, or NULL. The caller frees it. */
char *machine_read(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* Returns one more than the highest CPU that is present, whether online or not. */
uint32_t machine_cpus(void);
/* Returns the CPUs that are online now. */
struct cpu_mask machine_online_cpus(void);
/*
 * Returns false in a pid namespace, where tracepoints give other ids than we see, and threads
 * outside it all have the id 0.
 */
bool machine_ids_are_global(void);
/* Returns a CPU's frequency in kHz, or 0 unless its driver traces each change. */
int32_t machine_frequency(unsigned cpu);
/*
 * Gives the type of each kind of core's PMU, from a folder such as /sys/bus/event_source/devices,
 * and counts them.
 */
size_t machine_core_pmus(const char *folder, uint32_t types[MAX_CORE_PMUS]);

/* Returns an array of struct proc_thread for one process, or for every process if `pid` is 0. */
GArray *machine_threads(pid_t pid);
/* Returns a thread's comm, or 0 if the thread has gone. */
name_id machine_thread_name(pid_t tid);
/* Tells whether it exists, and is no zombie. */
bool machine_thread_is_alive(pid_t tid);
/* Returns its priority, or PRIORITY_UNKNOWN. */
priority machine_thread_priority(pid_t tid);
/* Returns the list of the CPUs that it is allowed on, or 0. */
name_id machine_thread_affinity(pid_t tid);
/* Whether no thread has this id. */
bool machine_thread_is_gone(task_id tid);

/* Runs on a CPU for a moment, so that whatever ran there is seen to switch out and in. */
void machine_force_switch(unsigned cpu);
