#include "lib/analysis/offcpu/classify.h"

void
classifier_clear(struct classifier *classifier)
{
	idmap_clear(&classifier->of_address, g_free);
	idmap_clear(&classifier->of_symbol, g_free);
	idmap_clear(&classifier->of_syscall, g_free);
	idmap_clear(&classifier->of_stack, g_free);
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
match_function(struct classifier *classifier, const char *symbol)
{
	if (!symbol)
		return (struct rule_match){ 0 };

	g_autofree char *function = function_of(symbol);
	const char *call = syscall_of_function(function);
	const name_id call_name = call ? name_intern(call, SIZE_MAX) : 0;
	struct rule_match match = match_syscall(classifier, call_name);

	match.rule = better_rule(match.rule, rules_match(classifier->rules, RULE_STACK, function));
	classifier->saw_symbol = true;
	return match;
}

static const struct rule_match *
match_frame(struct classifier *classifier, const struct frame *frame)
{
	struct idmap *matches = frame->symbol ? &classifier->of_symbol : &classifier->of_address;
	const uint64_t key = frame->symbol ? frame->symbol : frame->address;
	const struct rule_match *known = idmap_get(matches, key);

	if (known)
		return known;
	if (!frame->symbol && !classifier->symbols)
		classifier->symbols = trace_symbols(classifier->query->trace);

	const char *symbol = frame->symbol ? name_text(frame->symbol)
					   : symbols_find(classifier->symbols, frame->address);
	struct rule_match *match = idmap_ensure(matches, key, sizeof(*match));

	*match = match_function(classifier, symbol);
	return match;
}

/* A stack from sched_blocked_reason has one function. In a longer one, it may be far out. */
static const struct rule *
match_caller(const struct classifier *classifier, const struct frame *frames, size_t count)
{
	const size_t first = frames[0].symbol == name_for(IOWAIT_FRAME);

	if (count != first + 1 || !frames[first].symbol)
		return NULL;

	g_autofree char *function = function_of(name_text(frames[first].symbol));

	return rules_match(classifier->rules, RULE_CALLER, function);
}

struct rule_match
classifier_stack(struct classifier *classifier, stack_id stack)
{
	const struct rule_match *known = idmap_get(&classifier->of_stack, stack);

	if (known)
		return *known;

	size_t count;
	const struct frame *frames =
		stacks_frames(sched_stacks(classifier->query->sched), stack, &count);
	struct rule_match all = { .rule = match_caller(classifier, frames, count) };

	for (size_t i = 0; i < count; i++) {
		const struct rule_match *match = match_frame(classifier, &frames[i]);

		all.rule = better_rule(all.rule, match->rule);
		all.syscall = match->syscall ? match->syscall : all.syscall;
	}
	idmap_set(&classifier->of_stack, stack, g_memdup2(&all, sizeof(all)));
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
