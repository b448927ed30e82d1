/*
 * How much it takes to make a finding. A PART is one in so many of the selected time, so these
 * scale with the trace. However long that is, an ENOUGH in milliseconds suffices.
 * evtranalyze-stats(1) lists them under FINDINGS.
 */
#pragma once

/* No finding is about less than this. */
#define LEAST_MILLISECONDS 1

/* All the throttled time of a cgroup or limit. */
#define THROTTLED_PART 100
#define THROTTLED_ENOUGH 1000

/* One delay of a real-time or periodic thread, or one inversion. */
#define DELAY_PART 1000
#define DELAY_ENOUGH 10
#define PERIODIC_WAKEUPS 20 /* by timers; and a delay must be half their period */
/* One wait of any other thread behind one of a higher priority. */
#define STARVED_MILLISECONDS 100
/* A victim's other delays are left out below one part in this many of the finding's cost. */
#define SYMPTOM_PART 3

/* The waits of each of two threads. The scheduler takes a few ticks to spread threads out. */
#define CONFINED_PART 10
#define CONFINED_MILLISECONDS 20

/* The time for which the CPUs were busy, and threads queued. */
#define OVERLOADED_PART 20
#define OVERLOADED_MILLISECONDS 20
#define OVERLOADED_BUSY 0.9
#define OVERLOADED_RUNNABLE 1.25 /* for each CPU */

/* All the waits for a lock. */
#define CONVOY_PART 5
#define CONVOY_WAITS 20

/* The time for which one thread ran alone. */
#define SERIAL_PART 10
#define SERIAL_MILLISECONDS 20
#define SERIAL_SURROUNDINGS 1.8 /* threads at once, before and after, while any ran */
#define SERIAL_WAITING 0.5	/* at most so many threads waited for a CPU meanwhile */

/* A span's time beyond the median. */
#define SLOW_SPAN_PART 200
#define SLOW_SPAN_ENOUGH 100
#define SLOW_SPAN_TIMES 5 /* the median */
#define SLOW_SPAN_COUNT 5
#define SLOW_SPAN_ALIKE 0.9 /* the third longest to the longest, where they sleep by design */

/* All the long uninterruptible sleeps of one thread, or all the waits for one futex. */
#define BLOCKED_PART 20
#define BLOCKED_ENOUGH 5000
#define BLOCKED_MILLISECONDS 20 /* one such sleep */

/* With no finding, a trace is healthy unless a program's thread waited this long for a CPU. */
#define HEALTHY_MILLISECONDS 10
#define HEALTHY_PART 100 /* at once */
#define HEALTHY_ENOUGH 100
#define HEALTHY_TOTAL_PART 5 /* in all; or was blocked for as long */
