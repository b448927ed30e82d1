#include "cmd/fail_on.h"

#define ANY_KIND ((1U << FINDING_KINDS) - 1)

bool
set_finding_kinds(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	g_autofree char *spaced = g_strdelimit(g_strdup(value), "-_", ' ');
	g_auto(GStrv) words = g_strsplit(*spaced ? spaced : ",", ",", 0);
	g_autofree char *all = g_strjoinv(", ", (char **)finding_kinds);

	for (char **word = words; *word; word++) {
		unsigned kinds = strcmp(g_strstrip(*word), "any") == 0 ? ANY_KIND : 0;

		for (unsigned kind = 0; kind < FINDING_KINDS; kind++)
			kinds |= (unsigned)(strcmp(*word, finding_kinds[kind]) == 0) << kind;
		if (!kinds)
			return misuse(err,
				      "--%s: no finding is of the kind '%s'; there are %s, and any",
				      spec->name, *word, all);
		*(unsigned *)member |= kinds;
	}
	return true;
}

void
list_finding_kinds(void (*offer)(void *self, const char *word), void *self)
{
	for (unsigned kind = 0; kind < FINDING_KINDS; kind++) {
		g_autofree char *word = g_strdelimit(g_strdup(finding_kinds[kind]), " ", '-');

		offer(self, word);
	}
	offer(self, "any");
}

bool
fail_on_check(unsigned kinds, const struct overview *overview, GError **err)
{
	const GPtrArray *findings = overview->diagnosis ? overview->diagnosis->findings : NULL;

	for (guint i = 0; findings && i < findings->len; i++) {
		const enum finding_kind kind = ((const struct finding *)findings->pdata[i])->kind;

		if (kinds >> kind & 1) {
			error_set(err, ERROR_LIMIT, "there is a finding of the kind '%s'",
				  finding_kinds[kind]);
			return false;
		}
	}
	if (!kinds)
		return true;
	if (overview->obstacle || !overview->diagnosis)
		return fail(err, "--fail-on cannot be checked: %s", overview->obstacle);
	/* "any" asks only for what the trace can show. */
	for (enum finding_kind kind = 0; kinds != ANY_KIND && kind < FINDING_KINDS; kind++)
		if (kinds >> kind & 1 && overview->diagnosis->obstacles[kind])
			return fail(err, "--fail-on '%s' cannot be checked: %s",
				    finding_kinds[kind], overview->diagnosis->obstacles[kind]);
	return true;
}
