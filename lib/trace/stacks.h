/* Call stacks, interned: each distinct one is stored once, and known by a number. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/trace/event.h"

/* 0 is no stack. */
typedef uint32_t stack_id;

/* This is no function's name. As a frame, it lets rules match the flag as they do a function. */
#define IOWAIT_FRAME "<iowait>"

/* A zeroed struct is empty. */
struct stacks {
	struct idmap by_hash;
	GArray *frames; /* of every stack, one after another */
	GArray *ends;	/* a uint32_t for each id: where its frames end */
};

/* Returns the id of the event's stack; 0 if it has none, or too many others have been met. */
stack_id stacks_intern(struct stacks *stacks, const struct event *event);
/* Does the same for an EVENT_BLOCKED_REASON: its caller, after IOWAIT_FRAME if it has iowait. */
stack_id stacks_intern_caller(struct stacks *stacks, const struct event *event);
/* Returns a stack's frames, innermost first, and sets *count. */
const struct frame *stacks_frames(const struct stacks *stacks, stack_id id, size_t *count);
/* Frees all the stacks. */
void stacks_clear(struct stacks *stacks);

/* Returns the highest id. */
static inline stack_id
stacks_count(const struct stacks *stacks)
{
	return (stack_id)stacks->by_hash.count;
}
