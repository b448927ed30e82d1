/*
 * Who held the CPUs that some waits were queued on. Which waits matter is known only at the end,
 * so the pass logs each CPU slice, in far less time than a second pass would take.
 */
#pragma once

#include "lib/analysis/aggregate/series.h"
#include "lib/analysis/waits/worst_waits.h"

#define HOLDERS_NAMED 4

/* What a table gives as the holder of a CPU, where that is no thread. */
#define IDLE_HOLDER "(idle)"
#define UNRECORDED_HOLDER "(not recorded)"

struct holder_time {
	const struct thread *thread; /* NULL if the CPU was idle, or is unknown */
	bool idle;
	ticks time;
};

struct holders {
	struct holder_time longest[HOLDERS_NAMED];
	size_t count;	      /* in all */
	ticks other_cpu_idle; /* the most of any one CPU that did not queue the thread then */
};

/* Logs a slice. The observer must be told of those everywhere. */
void holders_log(struct series *log, const struct slice *slice);
/* Returns an array with the holders of each of `count` waits, for the caller to free. */
struct holders *holders_find(const struct query *query, const struct wait *waits, size_t count,
			     struct series *log, GError **err);
