/* Names the cause of a sleep, from its stack and its system call. */
#pragma once

#include "lib/analysis/offcpu/rules.h"
#include "lib/analysis/threads/syscall_names.h"

#define NUMBERED_CALLS 1024

/* What a stack, one of its functions or a system call says. Each member may be empty. */
struct rule_match {
	const struct rule *rule;
	name_id syscall;
};

/* Matching is slow, and so is done once for each function and call. */
struct classifier {
	const struct rules *rules;
	const struct query *query;
	struct syscall_names *syscalls;
	struct idmap of_function, of_syscall; /* of struct rule_match */
	struct recent_stack *recent;
	name_id of_number[1 + NUMBERED_CALLS]; /* each cause plus 1; the first is for no call */
};

/* Frees the cached matches. */
void classifier_clear(struct classifier *classifier);
/* Returns the best rule that a stack matches, and the system call that it is in. */
struct rule_match classifier_stack(struct classifier *classifier, stack_id stack);
/* Returns the cause of a sleep; 0 if neither the stack nor the call says anything. */
name_id classifier_cause(struct classifier *classifier, struct rule_match stack,
			 const struct syscall *call);

/*
 * Returns the cause of a sleep that has no stack. It does not branch on whether there is a call,
 * which cannot be predicted.
 */
static inline name_id
classifier_call(struct classifier *classifier, const struct syscall *call)
{
	if (call->name || (uint32_t)call->number >= NUMBERED_CALLS)
		return classifier_cause(classifier, (struct rule_match){ 0 }, call);

	name_id *known = &classifier->of_number[(size_t)(call->number + 1) * call->active];

	if (G_UNLIKELY(!*known))
		*known = classifier_cause(classifier, (struct rule_match){ 0 }, call) + 1;
	return *known - 1;
}
