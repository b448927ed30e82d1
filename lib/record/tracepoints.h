/* The scheduler's tracepoints, which tell a privileged user of wake-ups and sleep states. */
#pragma once

#include "lib/record/cpu_rings.h"
#include "lib/trace/event.h"

struct tracepoints;

/* NULL if this user cannot have them all, or tracefs is not mounted. */
struct tracepoints *tracepoints_find(const char *kernel_release);
void tracepoints_free(struct tracepoints *all);

/* `how` says whether they are inherited, and when they start. */
bool tracepoints_attach(const struct tracepoints *all, struct cpu_rings *rings,
			const struct perf_event_attr *how, pid_t tid, GError **err);
/* Fills in an event that has its time and CPU, kind and all. False if the sample is not ours. */
bool tracepoints_decode(struct tracepoints *all, struct cursor sample, struct event *event);
