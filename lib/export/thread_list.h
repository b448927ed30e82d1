/* The threads that an export shows, process by process. */
#pragma once

#include "lib/query/query.h"

struct member {
	const struct thread *thread;
	const char *name;    /* not yet safe to print */
	const char *process; /* its name, after its first thread; NULL if the pid is unknown */
	int32_t pid;
	uint32_t life; /* 1 for the first thread to have its id */
	bool opens_process;
};

typedef struct thread_list {
	struct member *members; /* by pid, id and life, with those of no known process last */
	size_t count;
	const struct member **of_thread; /* by index; NULL for one that is not listed */
	size_t threads;
} ThreadList;

/* Lists the query's threads, after a pass. */
struct thread_list *thread_list_new(const struct query *query);
/* Frees the list. */
void thread_list_free(struct thread_list *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadList, thread_list_free)
