/*
 * Where the bundles of ftrace events are. A file holds seconds of one CPU, then of the next, and
 * each data source writes a sequence of packets of its own. Only the bundles of one sequence and
 * one CPU, a track, are in time order.
 */
#pragma once

#include "lib/read/perfetto/ksyms.h"
#include "lib/read/perfetto/machine.h"
#include "lib/read/perfetto/task_states.h"

enum piece_flags {
	PIECE_AFTER_GAP = 1 << 0,  /* bundles before it may be missing */
	PIECE_AFTER_DROP = 1 << 1, /* and it is the first to tell that Perfetto dropped some */
	PIECE_AFTER_LOSS = 1 << 2, /* the kernel lost events before it; set only in a part */
	PIECE_CUT = 1 << 3,	   /* the file ends in it, which has been reported */
	PIECE_PART = 1 << 4,	   /* of a large bundle, so a loss that it tells of came earlier */
};

#define PIECE_AFTER_ANY (PIECE_AFTER_GAP | PIECE_AFTER_DROP | PIECE_AFTER_LOSS)

/* A bundle's fields, or some of those of a large one. */
struct piece {
	uint64_t place;
	uint64_t offset; /* in the input, of its packet or the compressed one around that */
	uint32_t size;
	uint32_t flags;
	uint64_t ksym_table;
};

#define PAGE_PIECES 128

/* Its pieces are kept in pages, the full ones in the scratch file. */
struct track {
	uint16_t cpu;
	struct sequence *sequence;
	uint64_t gaps_seen;
	uint32_t start_flags;	/* what is missing before its first piece */
	uint32_t end_flags;	/* what a piece after its last would have */
	uint64_t kernel_losses; /* counted only if the kernel's statistics give a total */
	GArray *pages;		/* of places */
	GArray *pieces;		/* the last page */
};

struct index {
	struct pbfile file;
	struct machine machine;
	struct ksyms ksyms;
	GPtrArray *tracks;
	struct task_states task_states;
	bool has_all_starts; /* it proves that nothing was overwritten */
	bool has_deflate, has_zstd;
	uint64_t foreign_packets; /* from other machines */
	char *damage;		  /* the first */
	uint64_t damage_count;

	struct idmap track_of_pair, sequences;
	uint64_t last_sequence;
	uint64_t gaps; /* that damage has left, in any sequence */
	GByteArray *message;
};

void index_read(struct index *index, struct input *input);
void index_clear(struct index *index);

/* A reader of one track's pieces. All zeros but the track is at its start. */
struct track_reader {
	const struct track *track;
	size_t next;
	struct piece *page;
	GByteArray *bytes;
};

/* The bytes last until the next call. False at the end. */
bool track_next(struct index *index, struct track_reader *reader, struct piece *piece,
		struct cursor *bytes);
void track_reader_clear(struct track_reader *reader);

/* Hands over the first `limit` pieces of each track. */
void index_each(struct index *index, size_t limit, void (*hear)(void *self, struct cursor bytes),
		void *self);
