/* Reads the output of ps that systrace puts in its page, before the trace. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/text/scan.h"
#include "lib/trace/batch.h"

/* This starts zeroed. A page has a dump from each end of the trace, and the later one holds. */
struct process_dump {
	enum {
		DUMP_OUTSIDE,
		DUMP_STARTED,
		DUMP_PROCESSES,
		DUMP_THREADS
	} stage;
	size_t name_column;
	struct idmap names; /* a name_id by pid */
	struct idmap pids;  /* by tid */
};

/* Takes the next line of the page. The byte after it is '\n'. */
void process_dump_take(struct process_dump *dump, struct token line);
/* Adds the name of each process, and the process of each thread, as timeless events. */
void process_dump_add_events(const struct process_dump *dump, struct batch *batch);
/* Frees what has been read. */
void process_dump_clear(struct process_dump *dump);
