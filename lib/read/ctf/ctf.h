/* The reader, as ctf.c, catalogues.c and losses.c share it. */
#pragma once

#include "lib/base/merge.h"
#include "lib/read/ctf/handover.h"
#include "lib/read/ctf/jobs.h"
#include "lib/trace/reader.h"

/* What the numbers in one child's records stand for. */
struct glossary {
	name_id *names;
	const struct event_type **types;
};

struct run {
	struct run_header header;
	struct piece piece;
	const struct glossary *glossary;
	int fd;
	uint64_t fetched; /* where the window ends */
	GByteArray *window;
	size_t at; /* the next record in it */
};

struct loss {
	ticks time;
	uint16_t cpu;
};

struct ctf {
	struct trace_info *info;
	struct session session;
	struct harvest harvest;
	GHashTable *environment; /* of the kernel's trace, if there is one */
	GHashTable *types;	 /* by name and fields */
	GPtrArray *kept;	 /* to be freed */
	uint64_t user_losses;
	bool cpus_unknown; /* the records all say CPU 0, but there were several */
	GArray *runs;
	GArray *losses; /* that no stream tells of itself, by time */

	struct merge merge; /* of the losses, which come first in a tie, and then the runs */
	size_t next_loss;
	bool started;
	bool switched[MAX_CPUS];
	GError *fault;
};

static inline struct run *
run_at(const struct ctf *ctf, size_t index)
{
	return &g_array_index(ctf->runs, struct run, index);
}

/* Takes the runs, types and names from the harvest, and describes the trace. */
void catalogues_read(struct ctf *ctf);
/* `cut` says that the files came from an archive that was cut short. */
void losses_find(struct ctf *ctf, bool cut);
