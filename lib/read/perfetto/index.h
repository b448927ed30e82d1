/*
 * The index says where the bundles of ftrace events are. A file holds seconds of one CPU, then of
 * the next, and each data source writes a sequence of packets of its own. Only the bundles of one
 * sequence and one CPU, a CPU stream, are in time order.
 */
#pragma once

#include "lib/read/perfetto/ksyms.h"
#include "lib/read/perfetto/machine.h"
#include "lib/read/perfetto/task_states.h"
#include "lib/read/perfetto/track_events.h"

enum part_flags {
	PART_AFTER_GAP = 1 << 0,  /* bundles before it may be missing */
	PART_AFTER_DROP = 1 << 1, /* it is the first to show that Perfetto dropped some */
	PART_AFTER_LOSS = 1 << 2, /* the kernel lost events before it; only if split */
	PART_CUT = 1 << 3,	  /* the file ends in it, which has been reported */
	PART_OF_SPLIT = 1 << 4,	  /* its bundle was split, so BUNDLE_LOST is to be ignored */
};

#define PART_AFTER_ANY (PART_AFTER_GAP | PART_AFTER_DROP | PART_AFTER_LOSS)

/* A part is a whole bundle, or some of the fields of a large one. */
struct bundle_part {
	uint64_t position;
	uint64_t offset; /* in the input, of its packet or the compressed one around that */
	uint32_t size;
	uint32_t flags;
	uint64_t ksym_table;
};

#define PAGE_PARTS 128

/* A CPU stream lists its parts in pages, and keeps the full pages in the scratch file. */
struct cpu_stream {
	uint16_t cpu;
	struct sequence *sequence;
	uint64_t gaps_seen;
	uint32_t start_flags;	/* what is missing before its first part */
	uint32_t end_flags;	/* what a part after its last would have */
	uint64_t kernel_losses; /* counted only if the kernel's statistics give a total */
	GArray *pages;		/* the position of each full page */
	GArray *parts;		/* the last page */
};

struct index {
	struct packet_file file;
	struct machine_info machine;
	struct ksyms ksyms;
	GPtrArray *streams;
	struct task_states task_states;
	struct track_events track_events;
	bool has_all_starts; /* it proves that nothing was overwritten */
	bool has_deflate, has_zstd;
	uint64_t foreign_bundles; /* from other machines */
	const char *damage;	  /* the message for the first damage */
	uint64_t damage_count;

	struct idmap stream_of_pair, sequences;
	uint64_t last_sequence;
	uint64_t gaps; /* that damage has left, in any sequence */
	GByteArray *message;
};

/* Reads the whole input once to build the index. Damage is kept in `index->damage`. */
void index_read(struct index *index, struct input *input);
/* Frees the index and its scratch files. */
void index_clear(struct index *index);
