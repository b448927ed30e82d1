/*
 * A process pool runs a few children at a time, each with an empty folder under TMPDIR. While they
 * work, fatal signals are blocked. One that arrives kills the children, and is raised again once
 * their folders are gone. No other thread may be running.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With this many, all processes together stay within 100 MB. */
#define PROCESS_POOL_MAX 4

struct process_pool_work {
	void *self;
	/* Runs a job in a child, and returns its exit status. `slot` is below the pool's size. */
	int (*run)(void *self, size_t job, unsigned slot, const char *folder);
	/*
	 * Runs in the parent when a child ends; `status` is -1 after a signal. False stops the
	 * pool.
	 */
	bool (*ended)(void *self, size_t job, unsigned slot, int status, GError **);
};

/* Returns how many children run at once: one for each allowed CPU, up to PROCESS_POOL_MAX. */
unsigned process_pool_size(void);
/* Runs jobs 0 to count - 1. No child and no folder is left when it returns. */
bool process_pool_run(const struct process_pool_work *work, size_t count, GError **err);
