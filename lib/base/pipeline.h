/*
 * The one way that work is spread over cores.
 *
 * Work comes in laps, and each lap passes through the same stages. One thread, a lane, carries a
 * lap through all of them, so its data stays in that core's cache. An in-order stage runs for one
 * lap at a time, in lap order, and so needs no locks; the other stages run side by side:
 *
 *	lane 0:  read 0 | model 0 | format 0 ...... | write 0 | read 2 | ...
 *	lane 1:         | read 1  | model 1 | format 1 ...... | write 1 | ...
 *
 * The result is therefore the same with any number of lanes. EVTRANALYZE_THREADS sets how many.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PIPELINE_MAX_WORKERS 4
#define PIPELINE_MAX_STAGES 6

struct pipeline_stage {
	bool in_order;
	/* False makes this lap the last. It still goes through the stages that follow. */
	bool (*run)(void *self, unsigned lane);
};

void pipeline_run(const struct pipeline_stage *stages, size_t count, void *self);
/* The calling thread's; 0 outside a relay. */
unsigned pipeline_worker(void);
