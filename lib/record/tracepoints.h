/* The scheduler's tracepoints, which tell a privileged user of wake-ups and sleep states. */
#pragma once

#include "lib/record/cpu_events.h"

struct tracepoints;

/* NULL if this user cannot have them all, or tracefs is not mounted. */
struct tracepoints *tracepoints_find(const char *kernel_release);
void tracepoints_free(struct tracepoints *all);

/* Gives the event of sched_switch. `how` says whether it is inherited, and when it starts. */
struct perf_event_attr tracepoints_switch(const struct tracepoints *all,
					  const struct perf_event_attr *how);
/*
 * Adds the wake-ups and migrations to each CPU's events. They fire while their thread is off its
 * CPU, when the kernel drops the samples of that thread's own events.
 */
void tracepoints_add_wakeups(const struct tracepoints *all, struct cpu_events *events);
/* Fills in an event that has its time and CPU, kind and all. False if the sample is not ours. */
bool tracepoints_decode(struct tracepoints *all, struct cursor sample, struct event *event);
