/* A child process decodes some packet ranges of one trace, and writes a child_output.h file. */
#pragma once

#include "lib/read/ctf/session.h"
#include "lib/trace/event.h"

/* A child that ends in any other way is taken to have been aborted by the library, on damage. */
enum child_status {
	CHILD_DONE,
	CHILD_DAMAGED = 101,
	CHILD_NO_PLUGIN,
	CHILD_NO_CTF2,
	CHILD_NO_CLOCK,
	CHILD_NO_SCRATCH, /* it could not write under TMPDIR */
};

struct child_task {
	const struct session *session;
	const struct ctf_trace *trace;
	const struct packet_range *ranges; /* with none, only the metadata is parsed */
	size_t count;
	kind_set payloads;
	const char *folder; /* an empty folder for this child alone */
	int out;
};

/* Decodes the task's ranges into `task->out`. It frees nothing, so the caller must then exit. */
enum child_status child_decode(const struct child_task *task);
/* Tells whether the library is of a version that aborts on packets without a time. */
bool child_needs_packet_times(void);
