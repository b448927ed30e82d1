/*
 * Records tracepoints, which give a privileged user wake-ups, prev_state, interrupts and the rest.
 */
#pragma once

#include "lib/record/cpu_events.h"
#include "lib/symbols/symbols.h"

enum tracepoint_group {
	GROUP_SWITCH,
	/*
	 * These fire while their thread is off its CPU, when the kernel drops the samples of that
	 * thread's own events, so they are opened for whole CPUs. So are those of the next group.
	 */
	GROUP_WAKEUPS,
	GROUP_OPTIONAL, /* which a kernel may lack */
	GROUP_SYSCALLS,
};

struct tracepoints;

/* Returns the folder in which this user can read tracefs, or NULL. */
const char *tracefs_path(void);

/*
 * Loads the formats. Returns NULL if this user cannot open the switches and wake-ups, or tracefs is
 * not mounted. With stacks, every sample has a call chain before its raw data, perhaps an empty
 * one.
 */
struct tracepoints *tracepoints_find(const char *kernel_release, bool with_stacks);
/* Frees the formats. */
void tracepoints_free(struct tracepoints *all);
/* Names timers' callbacks by these symbols, which may be NULL and must outlast the formats. */
void tracepoints_use_symbols(struct tracepoints *all, struct symbols *symbols);

/* Tells whether the kernel has a tracepoint of this kind. */
bool tracepoints_have(const struct tracepoints *all, enum event_kind kind);
/* Returns an interned list of what the kernel has no tracepoints for, or NULL. */
const char *tracepoints_lacking(const struct tracepoints *all);
/*
 * Returns an array of the struct perf_event_attr of a group. `how` says whether they are inherited,
 * and when they start.
 */
GArray *tracepoints_attrs(const struct tracepoints *all, enum tracepoint_group group,
			  const struct perf_event_attr *how);
/*
 * Decodes a sample's raw data into an event that has its time and CPU. Returns false if it is not
 * ours.
 */
bool tracepoints_decode(struct tracepoints *all, struct cursor sample, struct event *event);
