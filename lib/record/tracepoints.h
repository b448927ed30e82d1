/* Records the scheduler's tracepoints, which give a privileged user wake-ups and prev_state. */
#pragma once

#include "lib/record/cpu_events.h"

struct tracepoints;

/* Loads the formats. Returns NULL if this user cannot open them all, or tracefs is not mounted. */
struct tracepoints *tracepoints_find(const char *kernel_release);
/* Frees the formats. */
void tracepoints_free(struct tracepoints *all);

/* Returns the attr for sched_switch. `how` says whether it is inherited, and when it starts. */
struct perf_event_attr tracepoints_switch(const struct tracepoints *all,
					  const struct perf_event_attr *how);
/*
 * Adds the wake-ups and migrations to each CPU's events. They fire while their thread is off its
 * CPU, when the kernel drops the samples of that thread's own events.
 */
void tracepoints_add_wakeups(const struct tracepoints *all, struct cpu_events *events);
/* Decodes a sample into an event that has its time and CPU. Returns false if it is not ours. */
bool tracepoints_decode(struct tracepoints *all, struct cursor sample, struct event *event);
