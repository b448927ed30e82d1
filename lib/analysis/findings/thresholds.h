/*
 * How much it takes to make a finding. A PART is one in so many of the selected time, so these
 * scale with the trace. evtranalyze-stats(1) lists them under FINDINGS.
 */
#pragma once

/* No finding is about less than this. */
#define LEAST_MILLISECONDS 1

#define THROTTLED_PART 100  /* all the throttled time of a cgroup or limit */
#define DELAY_PART 1000	    /* one delay of a real-time or periodic thread, or one inversion */
#define PERIODIC_WAKEUPS 20 /* by timers; and a delay must be half their period */
#define CONFINED_PART 10    /* the waits of each of two threads */
#define OVERLOADED_PART 20  /* the time for which the CPUs were busy, and threads queued */
#define OVERLOADED_MILLISECONDS 20
#define OVERLOADED_BUSY 0.9
#define OVERLOADED_RUNNABLE 1.25 /* for each CPU */
#define CONVOY_PART 5		 /* all the waits for a lock */
#define CONVOY_WAITS 20
#define SERIAL_PART 10
#define SERIAL_SURROUNDINGS 1.8 /* threads at once, before and after, while any ran */
#define SLOW_SPAN_PART 200	/* the time beyond the median */
#define SLOW_SPAN_TIMES 5	/* the median */
#define SLOW_SPAN_COUNT 5
#define BLOCKED_MILLISECONDS 20 /* one sleep */
#define BLOCKED_PART 20		/* all such sleeps of one thread */
/* With no finding, a trace is healthy unless a program's thread waited longer than both. */
#define HEALTHY_MILLISECONDS 10
#define HEALTHY_PART 100
