/*
 * A pipeline spreads work over cores.
 *
 * Work comes in jobs, and each job passes through the same stages. One worker thread carries a job
 * through all of them, so its data stays in that core's cache. An in-order stage runs for one job
 * at a time, in job order, and so needs no locks. The other stages run in parallel:
 *
 *	worker 0:  read 0 | model 0 | format 0 ...... | write 0 | read 2 | ...
 *	worker 1:         | read 1  | model 1 | format 1 ...... | write 1 | ...
 *
 * The result is therefore the same with any number of workers. EVTRANALYZE_THREADS sets how many.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PIPELINE_MAX_WORKERS 4
#define PIPELINE_MAX_STAGES 6

struct pipeline_stage {
	bool in_order;
	/* Returns false to make this job the last. The job still goes through the later stages. */
	bool (*run)(void *self, unsigned worker);
};

/* Runs jobs through the stages until a stage ends them, and returns when all are done. */
void pipeline_run(const struct pipeline_stage *stages, size_t count, void *self);
/* Keeps all later pipelines to at most this many workers, which is at least 1. */
void pipeline_limit_workers(unsigned most);
