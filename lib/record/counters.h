/*
 * Opens and reads the kernel's counters for each thread.
 *
 * An inherited counter reads only as the sum of all descendants, and Linux 6.1 never writes the
 * READ records that inherit_stat promises: it has marked the context dead by then. So each thread
 * gets private counters, once its FORK record arrives. They miss its "head": its first moments, or
 * the whole of a short life. Software events are therefore also sampled, every one, by an inherited
 * event; a clock's head is the time between switches; a hardware counter's has to be estimated.
 */
#pragma once

#include "lib/record/counter_list.h"
#include "lib/record/cpu_rings.h"

struct counter_reading {
	uint64_t value;
	ticks enabled, running; /* time on a CPU, and the part of it that was counted */
};

struct counters {
	const struct counter_list *list;
	struct cpu_rings samples[MAX_COUNTERS + 1]; /* of each counter that is sampled */
	int active_set; /* which of the multiplexed sets is counting now */
};

/* Maps the rings for samples. The caller must clear the counters even if this fails. */
bool counters_init(struct counters *counters, const struct counter_list *list, size_t cpus,
		   GError **err);
/* Closes the rings. The counters may be zeroed and never set up. */
void counters_clear(struct counters *counters);
/* Samples this thread and its descendants. */
bool counters_attach(struct counters *counters, pid_t tid, bool at_exec, GError **err);

/*
 * Opens a thread's private counters, and returns MAX_CORE_PMUS descriptors for each in the list.
 * Returns NULL, with errno set, on failure.
 */
int *counters_open(const struct counters *counters, pid_t tid, bool at_exec);
/* Closes and frees what counters_open() returned, which may be NULL. */
void counters_close(const struct counters *counters, int *fds);
/* Reads a thread's counters. For a multiplexed one, `enabled` is the time of all the sets. */
void counters_read(const struct counters *counters, const int *fds,
		   struct counter_reading readings[]);

/* Adds the reading of another kind of core to a counter's, which is zeroed before the first. */
void counter_reading_add(struct counter_reading *sum, struct counter_reading part);

/* Enables the active set and disables the one before, after `active_set` has moved on by one. */
void counters_rotate(const struct counters *counters, const int *fds);
