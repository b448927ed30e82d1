#include "lib/analysis/question.h"

#include <string.h>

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
