/*
 * Call stacks, interned: each distinct one is stored once, and known by a number. A stack is its
 * innermost frame and the stack of its caller, so stacks share their outer frames. They also share
 * their kernel parts, of which there are few.
 */
#pragma once

#include "lib/base/numbering.h"
#include "lib/trace/event.h"

/* 0 is no stack. */
typedef uint32_t stack_id;

/* This is no function's name. As a frame, it lets rules match the flag as they do a function. */
#define IOWAIT_FRAME "<iowait>"

/* A zeroed struct is empty. */
struct stacks {
	struct numbering frames, nodes;
	struct recent_hash *recent;
	bool overflowed; /* there were too many, so some have lost their user frames */
};

/* Returns the id of these frames, which are innermost first; 0 if there are none. */
stack_id stacks_intern(struct stacks *stacks, const struct frame *frames, size_t count);
/* Does the same for the stack of an event whose type has one. */
stack_id stacks_intern_event(struct stacks *stacks, const struct event *event);
/* Does the same for an EVENT_BLOCKED_REASON: its caller, after IOWAIT_FRAME if it has iowait. */
stack_id stacks_intern_caller(struct stacks *stacks, const struct event *event);
/* Fills in a stack's frames, innermost first, and returns their number. */
size_t stacks_frames(const struct stacks *stacks, stack_id id, struct frame frames[MAX_FRAMES]);
/* Frees all the stacks. */
void stacks_clear(struct stacks *stacks);

/* Returns the highest id. */
static inline stack_id
stacks_count(const struct stacks *stacks)
{
	return stacks->nodes.count;
}

/* Returns one of the distinct frames, which count from 1 to `frames.count`. */
static inline const struct frame *
stacks_frame(const struct stacks *stacks, uint32_t number)
{
	return numbering_key(&stacks->frames, number, sizeof(struct frame));
}

/* Returns how many frames at the start of a stack are the kernel's. */
static inline size_t
kernel_frame_count(const struct frame *frames, size_t count)
{
	size_t kernel = 0;

	while (kernel < count && frames[kernel].module == MODULE_KERNEL)
		kernel++;
	return kernel;
}
