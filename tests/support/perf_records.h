/*
 * This makes the records that a kernel would give perf for a scenario, as in perf_event_open(2).
 * It shares no code with the reader. Beside the words of kernel.h:
 *
 *	id		PERF_SAMPLE_ID, and one layout for all, in place of PERF_SAMPLE_IDENTIFIER
 *	callchain	a `stack` is the call chain of the event before it
 *	deferred	whose user frames follow in a record of their own
 *	counters	each switch reads page-faults, which has grown by its faults=
 *	wide-records	SWITCH_CPU_WIDE records, 1 us (out) and 2 us (in) after each switch
 *	own		only threads 1 to 99 are recorded
 *	own-records	the same, with SWITCH records at those times
 *	no-samples, no-raw, no-cpu	leave those out; no-cpu only in what is not a sample
 *	unmarked	the records do not mark preemption
 *	twice		each tracepoint is opened twice
 *	late-loss	a LOST record is stamped 1 us after the record that follows it
 *	cgroups		as with --all-cgroups: a sample has the cgroup= of its event, or else /
 *	dwarf		and before that, user registers and a user stack
 *	namespace	outside the raw record, a tid is 1000 more
 *
 * Any event takes process=, the pid of its thread, which is otherwise not known, and
 * user=, the addresses in its user stack, between commas. More events:
 *
 *	comm name= exec=, born child= child_process=, died	COMM, FORK and EXIT records
 *	mmap start= size= offset= path= id=	an MMAP2 record; id= is a build id, and optional
 *	lost_in_all count=	the LOST_SAMPLES record that perf adds at the end
 */
#pragma once

#include "tests/support/kernel.h"

#define PERF_USER_REGISTERS 0x1c0 /* the mask of those that `dwarf` samples */

struct perf_attr {
	uint32_t type;
	uint64_t config, sample_type, read_format;
	char *name;
};

struct perf_writer {
	struct test_kernel kernel;
	GArray *attrs;	    /* of struct perf_attr; the first is a dummy event */
	GPtrArray **queues; /* for each CPU, the records that wait in its buffer, as GStrings */
	GString *epilogue;
	uint64_t *lost, *faults; /* for each CPU */
};

/* Reads the scenario from standard input, and makes the attrs that it needs. */
void perf_writer_init(struct perf_writer *writer);
/* Returns the id of an attr on a CPU. */
uint64_t perf_id(size_t attr, unsigned cpu);
/* Appends a record around `body`, which it pads to whole words. */
void perf_put_record(GString *out, uint32_t type, unsigned misc, const GString *body);
/* Appends the COMM records that perf makes up for the threads that are there when it starts. */
void perf_put_names(const struct perf_writer *writer, GString *out);
/* Adds the records of the step at `index` to its CPU's queue. */
void perf_queue_step(struct perf_writer *writer, size_t index);
