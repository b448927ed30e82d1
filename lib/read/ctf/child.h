/* All that a child does: it decodes some pieces of one trace, and leaves a handover. */
#pragma once

#include "lib/read/ctf/session.h"
#include "lib/trace/event.h"

/* Any other end is taken to be the library's, on meeting damage. */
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
	const struct piece *pieces; /* with none, it only tries the metadata */
	size_t count;
	kind_set payloads;
	const char *folder; /* empty, and its own */
	int out;
};

/* It frees nothing, so exit after it. */
enum child_status child_decode(const struct child_task *task);
/* Tells whether the library is of a version that aborts on packets without a time. */
bool child_needs_packet_times(void);
