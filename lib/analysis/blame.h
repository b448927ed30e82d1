/* Names the cause of a sleep, from the kernel stack that its thread left with and its system call.
 */
#pragma once

#include "lib/analysis/rules.h"
#include "lib/analysis/syscall_names.h"
#include "lib/trace/symbols.h"

#define NUMBERED_CALLS 1024

/* What a stack, one of its functions or a system call says. All zeros is nothing. */
struct clue {
	const struct rule *rule;
	name_id syscall;
};

/* Matching is slow, and so is done once for each function and call. */
struct blame {
	const struct rules *rules;
	const struct symbols
		*symbols; /* the user's; otherwise the trace's own, once they are needed */
	struct trace *trace;
	struct syscall_names syscalls;
	struct idmap of_address, of_symbol, of_syscall; /* clues */
	name_id of_number[1 + NUMBERED_CALLS]; /* each cause plus 1; the first is for no call */
	bool saw_stack, saw_symbol;
};

void blame_clear(struct blame *blame);
/* The event's type has stack(). */
struct clue blame_stack(struct blame *blame, const struct event *event);
/* 0 if neither says anything. */
name_id blame_cause(struct blame *blame, struct clue stack, const struct syscall *call);

/* The same without a stack. Whether there is a call cannot be predicted, and takes no branch. */
static inline name_id
blame_call(struct blame *blame, const struct syscall *call)
{
	if (call->name || (uint32_t)call->number >= NUMBERED_CALLS)
		return blame_cause(blame, (struct clue){ 0 }, call);

	name_id *known = &blame->of_number[(size_t)(call->number + 1) * call->active];

	if (G_UNLIKELY(!*known))
		*known = blame_cause(blame, (struct clue){ 0 }, call) + 1;
	return *known - 1;
}
