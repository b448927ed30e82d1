/* Decodes every stream of an LTTng session in child processes, or as much of each as possible. */
#pragma once

#include "lib/read/ctf/process_pool.h"
#include "lib/read/ctf/session.h"
#include "lib/trace/event.h"

/* A job is the packet ranges of one trace that one child decodes. */
struct job {
	const struct ctf_trace *trace;
	GArray *ranges;
	/* These give the child's output, once the job has succeeded. */
	int fd;
	GVariant *footer;
};

struct decode_result {
	int files[PROCESS_POOL_MAX]; /* one for each slot; -1 if it is not open */
	GPtrArray *jobs;	     /* the jobs that succeeded */
	GArray *bad_ranges;	     /* the ranges that could not be decoded, in order */
};

/*
 * Decodes all streams. It fails only on a system error or bad metadata, not on damaged packets. The
 * caller must clear the result either way.
 */
bool decode_session(struct decode_result *decoded, const struct session *session, kind_set payloads,
		    GError **err);
/* Closes the scratch files and frees the jobs. */
void decode_result_clear(struct decode_result *decoded);

/* Orders packet ranges by file, and then by offset. */
int packet_range_compare(const void *left, const void *right);
