/* The set of CPUs that each thread ran on, within the selection. */
#pragma once

#include "lib/query/observer.h"

/* A zeroed one is empty. */
struct thread_cpus {
	uint64_t *words; /* `width` for each thread, with a bit for each CPU */
	size_t width, threads;
};

/* A zeroed set is empty. */
struct cpu_set {
	uint64_t words[MAX_CPUS / 64];
	size_t width; /* the other words are 0 */
};

/* Adds the CPU of a span of STATE_RUNNING to the set of this index. */
void thread_cpus_take(struct thread_cpus *cpus, uint32_t index, const struct span *run);
/* Frees the sets, and leaves them empty. */
void thread_cpus_clear(struct thread_cpus *cpus);

/* Adds a thread's CPUs to a set. */
void cpu_set_add_thread(struct cpu_set *set, const struct thread_cpus *cpus, uint32_t index);
/* Adds the CPUs of a list such as "0-3,6". */
void cpu_set_add_list(struct cpu_set *set, const char *list);
/* Returns a new string such as "0-3,6", or NULL if the set is empty. */
char *cpu_set_text(const struct cpu_set *set);

/* Adds a CPU, which is below MAX_CPUS. */
static inline void
cpu_set_add(struct cpu_set *set, size_t cpu)
{
	set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
	set->width = MAX(set->width, cpu / 64 + 1);
}

/* Whether the CPU is in the set. */
static inline bool
cpu_set_has(const struct cpu_set *set, size_t cpu)
{
	return cpu < MAX_CPUS && set->words[cpu / 64] >> cpu % 64 & 1;
}
