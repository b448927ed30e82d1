#include "lib/analysis/question.h"

#include <string.h>

#include "lib/analysis/caveats.h"

const struct question *const questions[] = {
	&threads_question, &processes_question, &cpus_question,	      &latency_question,
	&waits_question,   &causes_question,	&locks_question,      &wakers_question,
	&irqs_question,	   &syscalls_question,	&counters_question,   &events_question,
	&states_question,  &integer_question,	&completion_question, NULL,
};

const struct question *
question_find(const char *name)
{
	for (const struct question *const *question = questions; *question; question++)
		if (strcmp((*question)->name, name) == 0)
			return *question;
	return NULL;
}

bool
question_lacks_time(const struct question *question, const struct query *query)
{
	const struct sched *sched = query_sched(query);
	double known = 0, unknown = 0;

	for (size_t i = 0;
	     (question->measures == MEASURES_THREADS || question->measures == MEASURES_WAITS) &&
	     i < sched_thread_count(sched);
	     i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread_is_listed(thread)) {
			known += (double)thread_known_time(&thread->totals);
			unknown += (double)thread_missing_time(&thread->totals);
		}
	}
	for (size_t cpu = 0; question->measures == MEASURES_CPUS && cpu < query_cpu_count(query);
	     cpu++) {
		const ticks *time = sched_cpu_totals(sched, cpu)->time;

		if (query_shows_cpu(query, cpu)) {
			known += (double)(time[CPU_BUSY] + time[CPU_IDLE]);
			unknown +=
				(double)time[CPU_UNKNOWN] - (double)sched_facts(sched)->suspended;
		}
	}
	return unknown > known || (question->measures == MEASURES_WAITS && lacks_wakeups(query));
}
