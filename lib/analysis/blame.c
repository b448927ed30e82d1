#include "lib/analysis/blame.h"

void
blame_clear(struct blame *blame)
{
	syscall_names_clear(&blame->syscalls);
	idmap_clear(&blame->of_address, g_free);
	idmap_clear(&blame->of_symbol, g_free);
	idmap_clear(&blame->of_syscall, g_free);
}

static const struct clue *
remember(struct idmap *clues, uint64_t key, struct clue clue)
{
	struct clue *kept = g_memdup2(&clue, sizeof(clue));

	idmap_set(clues, key, kept);
	return kept;
}

static struct clue
clue_of_syscall(struct blame *blame, name_id name)
{
	const struct clue *known = idmap_get(&blame->of_syscall, name);

	if (!known)
		known = remember(
			&blame->of_syscall, name,
			(struct clue){ rules_match(blame->rules, RULE_SYSCALL, name_text(name)),
				       name });
	return *known;
}

static struct clue
clue_of_function(struct blame *blame, const char *symbol)
{
	if (!symbol)
		return (struct clue){ 0 };

	/* The compiler's copies of a function have suffixes such as .isra.0. */
	g_autofree char *function = g_strndup(symbol, strcspn(symbol, ".+ "));
	const char *call = syscall_of_function(function);
	const name_id call_name = call ? name_intern(call, SIZE_MAX) : 0;
	struct clue clue = call_name ? clue_of_syscall(blame, call_name) : (struct clue){ 0 };

	clue.rule = better_rule(clue.rule, rules_match(blame->rules, RULE_STACK, function));
	blame->saw_symbol = true;
	return clue;
}

static const struct clue *
clue_of_frame(struct blame *blame, const struct frame *frame)
{
	struct idmap *clues = frame->symbol ? &blame->of_symbol : &blame->of_address;
	const uint64_t key = frame->symbol ? frame->symbol : frame->address;
	const struct clue *known = idmap_get(clues, key);

	if (known)
		return known;
	if (!frame->symbol && !blame->symbols)
		blame->symbols = trace_symbols(blame->trace);
	return remember(clues, key,
			clue_of_function(blame, frame->symbol ? name_text(frame->symbol)
							      : symbols_find(blame->symbols,
									     frame->address)));
}

struct clue
blame_stack(struct blame *blame, const struct event *event)
{
	struct frame frames[MAX_FRAMES];
	const size_t count = event->type->ops->stack(event, frames);
	struct clue all = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct clue *clue = clue_of_frame(blame, &frames[i]);

		all.rule = better_rule(all.rule, clue->rule);
		all.syscall = clue->syscall ? clue->syscall : all.syscall;
	}
	blame->saw_stack |= count > 0;
	return all;
}

name_id
blame_cause(struct blame *blame, struct clue stack, const struct syscall *call)
{
	const struct clue traced =
		call->active ? clue_of_syscall(blame, syscall_name(&blame->syscalls, call))
			     : (struct clue){ 0 };
	const struct rule *rule = better_rule(stack.rule, traced.rule);

	if (rule)
		return rule->cause;
	return stack.syscall ? stack.syscall : traced.syscall;
}
