#include "lib/analysis/analysis.h"

#include <string.h>

#include "lib/analysis/caveats.h"

const struct analysis *const analyses[] = {
	&threads_analysis, &processes_analysis, &cpus_analysis,	      &latency_analysis,
	&waits_analysis,   &causes_analysis,	&locks_analysis,      &wakers_analysis,
	&irqs_analysis,	   &syscalls_analysis,	&counters_analysis,   &events_analysis,
	&states_analysis,  &integer_analysis,	&completion_analysis, NULL,
};

const struct analysis *
analysis_find(const char *name)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (strcmp((*analysis)->name, name) == 0)
			return *analysis;
	return NULL;
}

bool
analysis_lacks_time(const struct analysis *analysis, const struct query *query)
{
	const struct sched *sched = query_sched(query);
	double known = 0, unknown = 0;

	for (size_t i = 0;
	     (analysis->measures == MEASURES_THREADS || analysis->measures == MEASURES_WAITS) &&
	     i < sched_thread_count(sched);
	     i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread_is_listed(thread)) {
			known += (double)thread_known_time(&thread->totals);
			unknown += (double)thread_missing_time(&thread->totals);
		}
	}
	for (size_t cpu = 0; analysis->measures == MEASURES_CPUS && cpu < query_cpu_count(query);
	     cpu++) {
		const ticks *time = sched_cpu_totals(sched, cpu)->time;

		if (query_shows_cpu(query, cpu)) {
			known += (double)(time[CPU_BUSY] + time[CPU_IDLE]);
			unknown += (double)time[CPU_UNKNOWN] - (double)trace_caps(sched)->suspended;
		}
	}
	return unknown > known || (analysis->measures == MEASURES_WAITS && lacks_wakeups(query));
}
