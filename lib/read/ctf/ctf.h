/* The state of the CTF reader, which ctf.c, footers.c and losses.c share. */
#pragma once

#include "lib/base/merge.h"
#include "lib/read/ctf/child_output.h"
#include "lib/read/ctf/jobs.h"
#include "lib/trace/reader.h"

/* Maps the name and type numbers in one child's output to the trace's own. */
struct child_ids {
	name_id *names;
	const struct event_type **types;
};

/* A sorted run is a stretch of one stream's events in time order, in a child's output. */
struct sorted_run {
	struct packet_range range; /* first, for packet_range_compare() */
	struct run_header header;
	const struct child_ids *ids;
	int fd;
	uint64_t fetched; /* the file offset at which the buffer ends */
	GByteArray *buffer;
	size_t at; /* the offset of the next event in the buffer */
};

struct loss {
	ticks time; /* first, for ticks_compare() */
	uint16_t cpu;
};

struct ctf {
	struct trace_info *info;
	struct session session;
	struct decode_result decoded;
	GHashTable *environment; /* of the kernel's trace, if there is one */
	GHashTable *types;	 /* by name and fields */
	GPtrArray *kept;	 /* memory that is freed when the reader closes */
	uint64_t user_losses;
	bool cpus_unknown; /* the events all say CPU 0, but there were several CPUs */
	GArray *runs;
	GArray *losses; /* the losses that no stream reports, in time order */

	struct merge merge; /* source 0 is the losses, which win a tie; then come the runs */
	size_t next_loss;
	bool started;
	bool switched[MAX_CPUS];
	GError *fault;
};

/* Returns one of the sorted runs. */
static inline struct sorted_run *
run_at(const struct ctf *ctf, size_t index)
{
	return &g_array_index(ctf->runs, struct sorted_run, index);
}

/* Reads the runs, types and names from every child's footer, and fills in `ctf->info`. */
void footers_read(struct ctf *ctf);
/* Fills in `ctf->losses`. `cut` says that the files came from a truncated archive. */
void losses_find(struct ctf *ctf, bool cut);
