#include "lib/analysis/offcpu/classify.h"

#include "lib/analysis/offcpu/own_function.h"
#include "lib/symbols/symbolizer.h"

#define RECENT_STACKS 65536

struct recent_stack {
	stack_id stack;
	struct rule_match match;
};

void
classifier_clear(struct classifier *classifier)
{
	idmap_clear(&classifier->of_function, g_free);
	idmap_clear(&classifier->of_syscall, g_free);
	g_free(classifier->recent);
}

static struct rule_match
match_syscall(struct classifier *classifier, name_id name)
{
	if (!name)
		return (struct rule_match){ 0 };

	struct rule_match *match = idmap_ensure(&classifier->of_syscall, name, sizeof(*match));

	if (!match->syscall) {
		match->rule = rules_match(classifier->rules, RULE_SYSCALL, name_text(name));
		match->syscall = name;
	}
	return *match;
}

/* The compiler's copies of a function have suffixes such as .isra.0. */
static char *
function_of(const char *symbol)
{
	return g_strndup(symbol, strcspn(symbol, ".+ "));
}

static struct rule_match
match_kernel_function(struct classifier *classifier, const char *symbol)
{
	g_autofree char *function = function_of(symbol);
	const char *call = syscall_of_function(function);
	const name_id call_name = call ? name_intern(call, SIZE_MAX) : 0;
	struct rule_match match = match_syscall(classifier, call_name);

	match.rule = better_rule(match.rule, rules_match(classifier->rules, RULE_STACK, function));
	return match;
}

static struct rule_match
match_user_function(const struct classifier *classifier, const char *symbol)
{
	g_autofree char *function = bare_function_name(symbol);

	return (struct rule_match){ .rule = better_rule(
					    rules_match_user_frame(classifier->rules, symbol),
					    rules_match_user_frame(classifier->rules, function)) };
}

static struct rule_match
match_frame(struct classifier *classifier, const struct frame *frame)
{
	const bool is_user = frame->module != MODULE_KERNEL;
	const name_id symbol =
		!is_user || rules_has_added(classifier->rules)
			? symbolizer_function(classifier->query->info->symbolizer, frame)
			: 0;
	const uint64_t key = (uint64_t)symbol << 1 | is_user;
	struct rule_match *match = idmap_get(&classifier->of_function, key);

	if (match || !symbol)
		return match ? *match : (struct rule_match){ 0 };
	match = idmap_ensure(&classifier->of_function, key, sizeof(*match));
	return *match = is_user ? match_user_function(classifier, name_text(symbol))
				: match_kernel_function(classifier, name_text(symbol));
}

/* A stack from sched_blocked_reason has one function. In a longer one, it may be far out. */
static const struct rule *
match_caller(const struct classifier *classifier, const struct frame *frames, size_t count)
{
	const size_t first = frames[0].symbol == name_for(IOWAIT_FRAME);

	if (count != first + 1 || !frames[first].symbol || frames[first].module != MODULE_KERNEL)
		return NULL;

	g_autofree char *function = function_of(name_text(frames[first].symbol));

	return rules_match(classifier->rules, RULE_CALLER, function);
}

struct rule_match
classifier_stack(struct classifier *classifier, stack_id stack)
{
	if (G_UNLIKELY(!classifier->recent))
		classifier->recent = g_new0(struct recent_stack, RECENT_STACKS);

	struct recent_stack *recent = &classifier->recent[stack % RECENT_STACKS];

	if (G_LIKELY(recent->stack == stack))
		return recent->match;

	struct frame frames[MAX_FRAMES];
	const size_t count = stacks_frames(sched_stacks(classifier->query->sched), stack, frames);
	struct rule_match all = { .rule = match_caller(classifier, frames, count) };

	for (size_t i = 0; i < count; i++) {
		const struct rule_match match = match_frame(classifier, &frames[i]);

		all.rule = better_rule(all.rule, match.rule);
		all.syscall = match.syscall ? match.syscall : all.syscall;
	}
	*recent = (struct recent_stack){ stack, all };
	return all;
}

name_id
classifier_cause(struct classifier *classifier, struct rule_match stack, const struct syscall *call)
{
	const name_id name = call->active ? syscall_name(classifier->syscalls, call) : 0;
	const struct rule_match traced = match_syscall(classifier, name);
	const struct rule *rule = better_rule(stack.rule, traced.rule);

	if (rule)
		return rule->cause;
	return stack.syscall ? stack.syscall : traced.syscall;
}
