/*
 * The kernel's counters for each thread.
 *
 * An inherited counter sees a thread from its first instruction, but reads only as the sum of all
 * descendants; the thread's own part comes in READ records, one for each CPU, as it exits. So each
 * thread also gets private counters, as soon as we hear of its birth. Those can be read at any
 * time, and miss only its first moments, which the READ records later make up. They also keep the
 * kernel from swapping the first thread's counters with a child's, which would lose its records.
 *
 * A ring takes one writer at a time, but a READ record is written from whichever CPU the thread
 * exits on, with only its counter's mutex held. So each inherited counter has rings to itself, for
 * as long as memory allows.
 */
#pragma once

#include "lib/record/cpu_rings.h"
#include "lib/record/plan.h"

struct reading {
	uint64_t value;
	ticks enabled, running; /* time on a CPU, and the part of it that was counted */
};

/* Where the READ records of one counter on one CPU go. */
struct total_ring {
	struct ring *ring;
	size_t counter, cpu;
};

struct meters {
	const struct plan *plan;
	size_t cpus;
	GPtrArray *lanes; /* each is a struct cpu_rings for each counter */
	GArray *rings;	  /* of struct total_ring */
	size_t totals_per_thread;
	size_t attached;
	int turn;
};

/* Even if this fails, they must be cleared; all zeros may be too. */
bool meters_init(struct meters *meters, const struct plan *plan, size_t cpus, GError **err);
void meters_clear(struct meters *meters);

/*
 * `fds` gets a private counter for each of the plan's, or -1. A thread that is there from the start
 * is attached to, so that its descendants are counted too.
 */
bool meters_attach(struct meters *meters, pid_t tid, bool at_exec, int fds[], GError **err);
void meters_open(const struct meters *meters, pid_t tid, int fds[]);
void meters_close(const struct meters *meters, const int fds[]);

/* False if the thread has no private counters. */
bool meters_read(const struct meters *meters, const int fds[], struct reading readings[]);
/* Adds what is left of a READ record's body to the same counter's reading from other CPUs. */
void meters_add_total(struct reading *sum, struct cursor body);
/* Makes `enabled` the whole time on a CPU, and `running` too if no time was missed. */
void meters_settle(const struct meters *meters, struct reading readings[]);

/* Gives the next set its turn, in the inherited counters; then each thread's must follow. */
void meters_next_turn(struct meters *meters);
void meters_follow_turn(const struct meters *meters, const int fds[]);
