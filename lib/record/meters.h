/*
 * The kernel's counters for each thread.
 *
 * An inherited counter reads only as the sum of all descendants, and Linux 6.1 never writes the
 * READ records that inherit_stat promises: it has marked the context dead by then. So each thread
 * gets private counters, once we hear of its birth. They miss its "head": its first moments, or the
 * whole of a short life. Software events are therefore also sampled, every one, by an inherited
 * event; a clock's head is the time between switches; a hardware counter's has to be estimated.
 */
#pragma once

#include "lib/record/cpu_rings.h"
#include "lib/record/plan.h"

struct reading {
	uint64_t value;
	ticks enabled, running; /* time on a CPU, and the part of it that was counted */
};

struct meters {
	const struct plan *plan;
	struct cpu_rings samples[MAX_PLANNED + 1]; /* of each counter that is sampled */
	int turn;
};

/* Even if this fails, they must be cleared; all zeros may be too. */
bool meters_init(struct meters *meters, const struct plan *plan, size_t cpus, GError **err);
void meters_clear(struct meters *meters);
/* Samples this thread and its descendants. */
bool meters_attach(struct meters *meters, pid_t tid, bool at_exec, GError **err);

/* Private counters, a descriptor for each of the plan's; NULL, with errno set, on failure. */
int *meters_open(const struct meters *meters, pid_t tid, bool at_exec);
void meters_close(const struct meters *meters, int *fds);
/* In a counter that takes turns, `enabled` is the time of all the turns. */
void meters_read(const struct meters *meters, const int *fds, struct reading readings[]);

/* After `turn` has moved on by one. */
void meters_follow_turn(const struct meters *meters, const int *fds);
