#include "lib/analysis/offcpu/rules.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

#define MAX_RULES 10000
#define BLANKS " \t\r"

struct rules {
	GPtrArray *all;
	size_t shipped; /* how many, at the start */
};

struct rules *
rules_new(void)
{
	static const char shipped[] = {
#include "lib/analysis/offcpu/linux.rules.inc"
	};
	struct rules *rules = g_new(struct rules, 1);

	rules->all = g_ptr_array_new_with_free_func(g_free);
	if (!rules_add(rules, shipped, sizeof(shipped), NULL))
		g_assert_not_reached();
	rules->shipped = rules->all->len;
	return rules;
}

void
rules_free(struct rules *rules)
{
	g_ptr_array_unref(rules->all);
	g_free(rules);
}

/* Returns RULE_TARGETS for any other word. */
static enum rule_target
target_named(const char *word)
{
	static const char *const words[RULE_TARGETS] = { "stack", "syscall", "caller" };
	enum rule_target target = RULE_STACK;

	while (target < RULE_TARGETS && strcmp(words[target], word) != 0)
		target++;
	return target;
}

static bool
add_line(struct rules *rules, char *line)
{
	char *rest;
	const char *priority_text = strtok_r(line, BLANKS, &rest);
	const char *target = strtok_r(NULL, BLANKS, &rest);
	const char *glob = strtok_r(NULL, BLANKS, &rest);
	const name_id cause = glob ? name_intern(g_strstrip(rest), SIZE_MAX) : 0;
	guint64 priority;

	if (!cause ||
	    !g_ascii_string_to_unsigned(priority_text, 10, 0, UINT32_MAX, &priority, NULL) ||
	    target_named(target) == RULE_TARGETS)
		return false;

	const struct rule rule = { priority << 32 | rules->all->len, target_named(target),
				   text_intern(glob), cause };

	g_ptr_array_add(rules->all, g_memdup2(&rule, sizeof(rule)));
	return true;
}

bool
rules_add(struct rules *rules, const char *text, size_t length, GError **err)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	if (memchr(text, '\0', length))
		return fail(err, "not text in UTF-8");

	g_autofree char *copy = g_strndup(text, length);
	char *rest = copy + (g_str_has_prefix(copy, byte_order_mark) ? strlen(byte_order_mark) : 0);

	for (size_t number = 1; rest; number++) {
		char *line = g_strstrip(strsep(&rest, "\n"));

		if (*line && *line != '#' && !add_line(rules, line))
			return fail(err,
				    "line %zu: a rule is PRIORITY stack|syscall|caller GLOB CAUSE, "
				    "as in: "
				    "95 stack nfs_* NFS",
				    number);
		if (rules->all->len > MAX_RULES)
			return fail(err, "line %zu: more than %d rules", number, MAX_RULES);
	}
	return true;
}

static const struct rule *
match_from(const struct rules *rules, size_t first, enum rule_target target, const char *name)
{
	const struct rule *best = NULL;

	for (size_t i = first; i < rules->all->len; i++) {
		const struct rule *rule = g_ptr_array_index(rules->all, i);

		if (rule->target == target && text_matches(rule->glob, name))
			best = better_rule(best, rule);
	}
	return best;
}

const struct rule *
rules_match(const struct rules *rules, enum rule_target target, const char *name)
{
	return match_from(rules, 0, target, name);
}

const struct rule *
rules_match_user_frame(const struct rules *rules, const char *name)
{
	return match_from(rules, rules->shipped, RULE_STACK, name);
}

bool
rules_has_added(const struct rules *rules)
{
	return rules->all->len > rules->shipped;
}
