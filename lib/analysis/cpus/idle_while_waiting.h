/*
 * How long each CPU was idle while a thread waited for another one.
 *
 * Idle slices and waits are reported when they end, so a log of them is in the order of their ends.
 * Read backwards it is in the order of their starts, as a sweep needs; what is still open at any
 * point of the sweep is at most one entry for each thread and CPU.
 */
#pragma once

#include "lib/analysis/aggregate/series.h"
#include "lib/sched/sched.h"

struct idle_while_waiting_log {
	struct series *series;
	ticks latest; /* the latest end in it */
};

/* An observer that keeps the log, and takes interrupts too. */
struct observer idle_while_waiting_observer(struct idle_while_waiting_log *log);
/* An array of MAX_CPUS times, for the caller to free. */
ticks *idle_while_waiting_times(struct series *log, GError **err);
