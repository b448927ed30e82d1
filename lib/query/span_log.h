/*
 * The model's output, kept for whatever must look at it again or backwards: a picture's rows, a
 * close-up, who held a CPU. Spans are packed into blocks in the order that they came, and each
 * block is indexed by the time that its spans cover. The first few megabytes stay in memory, and
 * the rest goes to a scratch file.
 *
 * To learn what a CPU was doing at some time, read the blocks that cover it. To follow a thread
 * back, read backwards: spans come nearly in the order of their ends.
 */
#pragma once

#include "lib/sched/span.h"

/* What a log is to hold. The needs of several readers add up. */
struct log_needs {
	type_set types;
	kind_set kinds;	  /* of events, which keep their payloads */
	unsigned columns; /* a span shorter than this part of the window may lose its detail */
	bool every_detail, whole_trace; /* otherwise only the window is kept */
	/* Spans of these types always keep their details, such as stacks and system calls. */
	type_set detailed;
	bool required; /* otherwise a pass takes the place of a log that grows too large */
};

/* Its functions may run at once, on any thread. */
struct log_reader {
	void *self;
	type_set types; /* that it looks at; it may be given others too */
	/* Whether to read a block whose spans of those types lie in this time. */
	bool (*wants)(void *self, struct range covered);
	/* Takes a block. No span in an earlier one ends after `latest_before`. */
	void (*on_block)(void *self, const struct span_batch *, ticks latest_before);
	bool backwards; /* the last block comes first; within a block, the order is as before */
	/*
	 * Optional: follows each on_block() in order, at most PIPELINE_MAX_WORKERS blocks behind.
	 */
	void (*after_block)(void *self);
	/* A marker, a counter or a state lasts, so its block covers all time if it is of these. */
	kind_set kinds;
	ticks marker_reach; /* unless it is 0, no marker matters further from its time than this */
};

/* Returns the detail of a span that was read from a log. It is empty if the log kept none. */
static inline const struct span_detail *
logged_detail(const struct span_batch *batch, const struct raw_span *span)
{
	static const struct span_detail empty;

	return span->flags & SPAN_NO_DETAIL ? &empty : &batch->details[span - batch->spans];
}

/* Adds the needs of one more reader. */
void log_needs_add(struct log_needs *needs, const struct log_needs *more);

/* Makes an empty log. */
struct span_log *span_log_new(const struct log_needs *needs);
/* Frees the log and its scratch file. */
void span_log_free(struct span_log *log);
/* Adds a batch. */
void span_log_add(struct span_log *log, const struct span_batch *batch, struct range window);
/* Ends the log. Fails if it is required, and could not be kept. */
bool span_log_finish(struct span_log *log, GError **err);
/* Whether a finished log holds all that these needs ask for. */
bool span_log_holds(const struct span_log *log, const struct log_needs *needs);
/* Reads the blocks that the reader wants. */
bool span_log_read(const struct span_log *log, const struct log_reader *reader, GError **err);
