/* Keeps a ring buffer for each CPU, and the events of any number of threads that write to them. */
#pragma once

#include <poll.h>

#include "lib/record/perf.h"

struct cpu_rings {
	size_t count;
	struct ring *rings; /* a CPU that is offline has one too */
	int *owners;	    /* the descriptors that are mapped, and that poll(2) takes; or -1 */
	GArray *events;	    /* of int */
};

/*
 * Maps rings as near to `size` as the limit on locked memory allows. They wake a poll at every
 * record if `prompt`, and otherwise when they are a quarter full.
 */
bool cpu_rings_open(struct cpu_rings *all, size_t cpus, size_t size, bool prompt, GError **err);
/* Closes the events and unmaps the rings, which may be zeroed and never opened. */
void cpu_rings_clear(struct cpu_rings *all);

/* Opens a thread's event on each CPU, online or not. A thread that has exited is no failure. */
bool cpu_rings_attach(struct cpu_rings *all, const struct perf_event_attr *attr, pid_t tid,
		      GError **err);
/* Appends a struct pollfd for each ring. */
void cpu_rings_watch(const struct cpu_rings *all, GArray *watched);
