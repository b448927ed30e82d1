/* The part of each run that was spent under interrupts. Nested ones count once. */
#pragma once

#include "lib/query/observer.h"

/* The spans that irq_time_take() needs. They must be of ANY_THREAD, with NEEDS_INTERRUPTS. */
#define TYPES_OF_IRQ_TIME                                                                          \
	(TYPES_OF_INTERRUPTS | TYPE(STATE_RUNNING) | TYPE(SPAN_IDLE) | TYPE(SPAN_NO_DATA))

/* A zeroed one is empty. */
struct irq_time {
	GArray *cpus;	 /* the interrupts in each CPU's open slice */
	ticks preempted; /* the earlier parts of the soft interrupt that comes next */
};

/* Takes a span. For a run, it returns the time under interrupts in the part that is seen. */
ticks irq_time_take(struct irq_time *irq_time, const struct span *span);
/* Frees it, and leaves it empty. */
void irq_time_clear(struct irq_time *irq_time);
