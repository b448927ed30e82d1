#include "lib/analysis/question.h"

#include <string.h>

const struct question *const questions[] = {
	&threads_question, &processes_question,	 &cpus_question, &events_question,
	&integer_question, &completion_question, NULL,
};

const struct question *
question_find(const char *name)
{
	for (const struct question *const *question = questions; *question; question++)
		if (strcmp((*question)->name, name) == 0)
			return *question;
	return NULL;
}
