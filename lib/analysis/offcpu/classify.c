#include "lib/analysis/offcpu/classify.h"

void
classifier_clear(struct classifier *classifier)
{
	idmap_clear(&classifier->of_address, g_free);
	idmap_clear(&classifier->of_symbol, g_free);
	idmap_clear(&classifier->of_syscall, g_free);
	idmap_clear(&classifier->of_stack, g_free);
}

static const struct rule_match *
remember(struct idmap *matches, uint64_t key, struct rule_match rule_match)
{
	struct rule_match *kept = g_memdup2(&rule_match, sizeof(rule_match));

	idmap_set(matches, key, kept);
	return kept;
}

static struct rule_match
rule_match_of_syscall(struct classifier *classifier, name_id name)
{
	const struct rule_match *known = idmap_get(&classifier->of_syscall, name);

	if (!known)
		known = remember(&classifier->of_syscall, name,
				 (struct rule_match){ rules_match(classifier->rules, RULE_SYSCALL,
								  name_text(name)),
						      name });
	return *known;
}

static struct rule_match
rule_match_of_function(struct classifier *classifier, const char *symbol)
{
	if (!symbol)
		return (struct rule_match){ 0 };

	/* The compiler's copies of a function have suffixes such as .isra.0. */
	g_autofree char *function = g_strndup(symbol, strcspn(symbol, ".+ "));
	const char *call = syscall_of_function(function);
	const name_id call_name = call ? name_intern(call, SIZE_MAX) : 0;
	struct rule_match rule_match =
		call_name ? rule_match_of_syscall(classifier, call_name) : (struct rule_match){ 0 };

	rule_match.rule =
		better_rule(rule_match.rule, rules_match(classifier->rules, RULE_STACK, function));
	classifier->saw_symbol = true;
	return rule_match;
}

static const struct rule_match *
rule_match_of_frame(struct classifier *classifier, const struct frame *frame)
{
	struct idmap *matches = frame->symbol ? &classifier->of_symbol : &classifier->of_address;
	const uint64_t key = frame->symbol ? frame->symbol : frame->address;
	const struct rule_match *known = idmap_get(matches, key);

	if (known)
		return known;
	if (!frame->symbol && !classifier->symbols)
		classifier->symbols = trace_symbols(query_trace(classifier->query));
	return remember(
		matches, key,
		rule_match_of_function(classifier, frame->symbol ? name_text(frame->symbol)
								 : symbols_find(classifier->symbols,
										frame->address)));
}

struct rule_match
classifier_stack(struct classifier *classifier, stack_id stack)
{
	const struct rule_match *known = idmap_get(&classifier->of_stack, stack);

	if (known)
		return *known;

	size_t count;
	const struct frame *frames =
		stacks_frames(sched_stacks(query_sched(classifier->query)), stack, &count);
	struct rule_match all = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct rule_match *rule_match = rule_match_of_frame(classifier, &frames[i]);

		all.rule = better_rule(all.rule, rule_match->rule);
		all.syscall = rule_match->syscall ? rule_match->syscall : all.syscall;
	}
	return *remember(&classifier->of_stack, stack, all);
}

name_id
classifier_cause(struct classifier *classifier, struct rule_match stack, const struct syscall *call)
{
	const struct rule_match traced =
		call->active ? rule_match_of_syscall(classifier,
						     syscall_name(classifier->syscalls, call))
			     : (struct rule_match){ 0 };
	const struct rule *rule = better_rule(stack.rule, traced.rule);

	if (rule)
		return rule->cause;
	return stack.syscall ? stack.syscall : traced.syscall;
}
