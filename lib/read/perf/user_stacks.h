/*
 * A sample's user frames need other records: the mappings that its addresses lie in, and since
 * Linux 6.19 a call chain that follows when the thread leaves the kernel. The prescan gathers them.
 */
#pragma once

#include "lib/read/perf/record.h"
#include "lib/symbols/symbolizer.h"
#include "lib/trace/stacks.h"

struct user_stacks {
	struct symbolizer *symbolizer;
	const struct trace_info *info;
	struct stacks deferred; /* whose frames are bare addresses */
	struct idmap cookies;	/* pages of the ids of those stacks */
};

/* Takes what a record says of mappings and deferred call chains. It may be of any type. */
void user_stacks_take_record(struct user_stacks *stacks, const struct perf_record *record);
/* Parses the entries of HEADER_BUILD_ID. */
bool user_stacks_parse_build_ids(struct user_stacks *stacks, struct cursor entries);
/* Parses one of them, without its header. */
void user_stacks_add_build_id(struct user_stacks *stacks, uint16_t misc, struct cursor body);
/* Frees the deferred call chains. */
void user_stacks_clear(struct user_stacks *stacks);

/* Gives the stack of an event whose payload is a sample, as event_ops does. */
size_t sample_stack(const struct event *event, struct frame frames[MAX_FRAMES]);
/* Hashes that stack, as event_ops does, unless it has to be unwound. */
uint64_t sample_stack_hash(const struct event *event);
